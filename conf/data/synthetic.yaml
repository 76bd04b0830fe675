defaults: [_common, _self_]
name: synthetic
styles: {piano: 3, keyboard: 1, guitar: 2, chorale: 3, song: 1}
clips: {train: 400, valid: 16, test: 24}
clip_s: 8.0
expression: 0.3
seed: 0
manifest: null  # needs data=folder
epoch_steps: 500
default_limit: {max_epochs: -1, max_time: "00:00:03:20"}
