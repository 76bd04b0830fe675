name: matrix_fft
sample_rate: 16000
hop_samples: 256
window_samples: 1024
