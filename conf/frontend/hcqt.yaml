name: hcqt
sample_rate: 16000
hop_samples: 512
lowest_hz: 27.5
bins: 264
bins_per_octave: 36
harmonics: [0.5, 1, 2, 3, 4, 5]
max_kernel_samples: 4096
