name: nnaudio_cqt
sample_rate: 11025
hop_samples: 384
lowest_hz: 27.5
bins: 504
bins_per_octave: 72
filter_scale: 1.0
trainable: false
