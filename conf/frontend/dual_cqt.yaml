# Three bins a semitone, centred on A0 and up, once sharp in frequency and once sharp in time.
name: cqt
sample_rate: 16000
hop_samples: 256
lowest_hz: 26.9756
bins: 294
bins_per_octave: 36
filter_scale: [1.4, 1.0]
max_kernel_samples: [4096, 1024]
