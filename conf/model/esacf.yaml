# @package _global_
defaults:
  - override /frontend: fft
  - override /decoder: median
  - override /augment: none

model:
  name: esacf
  heads: [frame]
  power: 0.67
  stretches: 5
  whitening: 0.5
frontend: {window_samples: 1024, taper: false}
