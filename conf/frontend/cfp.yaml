name: cfp
sample_rate: 11025
hop_samples: 384
window_samples: 1536
lowest_hz: 26.9756
bins: 273
bins_per_octave: 36
power: 0.3
