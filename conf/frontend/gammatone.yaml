name: gammatone
sample_rate: 16000
hop_samples: 512
window_samples: 2048
bins: 200
lowest_hz: 50.0
highest_hz: 6000.0
width: 0.15  # in ERBs; 1 is the ear's, which blurs neighbouring semitones
