name: multi_fft
sample_rate: 11025
hop_samples: 384
windows_samples: [4096, 2048, 1024]
