# @package _global_
defaults:
  - override /frontend: fft
  - override /decoder: median
  - override /augment: none

model:
  name: dmd
  heads: [frame]
  delays: 200
  rank: 64
  rounds: 6
  whitening: 0.5
  depth: 0.7
frontend: {sample_rate: 5000, hop_samples: 200, window_samples: 512, taper: false}
