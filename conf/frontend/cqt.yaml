name: cqt
sample_rate: 11025
hop_samples: 384
lowest_hz: 27.5
bins: 504
bins_per_octave: 72
filter_scale: 1.0
max_kernel_samples: 4096  # null gives full Q, whose longest kernel lasts 3.76 s
