name: matrix_fft
sample_rate: 16000
hop_samples: 256
windows_samples: [1024, 448]
