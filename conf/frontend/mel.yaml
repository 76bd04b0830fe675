name: mel
sample_rate: 16000
hop_samples: 512
window_samples: 2048
bins: 229
lowest_hz: 30.0
