# One bin a semitone, from a long and a short window.
name: cqt
sample_rate: 16000
hop_samples: 512
lowest_hz: 27.5
bins: 98
bins_per_octave: 12
filter_scale: [2.0, 1.0]
max_kernel_samples: [2972, 743]
