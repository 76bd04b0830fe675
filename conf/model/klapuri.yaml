# @package _global_
defaults:
  - override /frontend: fft
  - override /decoder: median
  - override /augment: none

model:
  name: klapuri
  heads: [frame]
  rounds: 6
  whitening: 0.5
  depth: 0.7
frontend: {window_samples: 2048}
