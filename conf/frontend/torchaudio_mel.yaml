defaults: [mel, _self_]
name: torchaudio_mel
