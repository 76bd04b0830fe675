# THK's 512 log-spaced filters from 50 to 6,000 Hz, all 93 ms long: a CQT whose every kernel is capped.
name: cqt
sample_rate: 16000
hop_samples: 512
lowest_hz: 50.0
bins: 512
bins_per_octave: 74
filter_scale: 100.0
max_kernel_samples: 1486
