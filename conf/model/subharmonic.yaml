# @package _global_
defaults:
  - override /frontend: multi_fft
  - override /decoder: median
  - override /augment: none

model:
  name: subharmonic
  heads: [frame]
  edges_hz: [300, 1500]
  decay: 0.84
  rounds: 6
  whitening: 0.5
  depth: 0.7
frontend: {windows_samples: [2048, 1536, 1024]}
