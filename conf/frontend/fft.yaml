name: fft
sample_rate: 11025
hop_samples: 384
window_samples: 4096
taper: true
two_sided: false
