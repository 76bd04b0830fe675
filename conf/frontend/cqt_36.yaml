# Three bins a semitone over the piano's range.
name: cqt
sample_rate: 16000
hop_samples: 512
lowest_hz: 26.9756
bins: 264
bins_per_octave: 36
filter_scale: 1.0
max_kernel_samples: 4096
