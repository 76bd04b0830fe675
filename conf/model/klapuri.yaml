# @package _global_
defaults:
  - override /frontend: fft
  - override /decoder: median
  - override /augment: none

model:
  name: klapuri
  rounds: 6
  whitening: 0.45
  depth: 0.89
frontend: {window_samples: 2048}
