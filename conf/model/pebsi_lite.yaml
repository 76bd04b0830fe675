# @package _global_
defaults:
  - override /frontend: fft
  - override /decoder: median
  - override /augment: none

model:
  name: pebsi_lite
  heads: [frame]
  harmonics: 6
  sparsity: 0.02
  variation: 0.03
  iterations: 40
frontend: {sample_rate: 6000, hop_samples: 240, window_samples: 512, taper: false}
