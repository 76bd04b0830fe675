# @package _global_
# The published control for Deep Complex.
defaults:
  - override /model: deepreal
  - override /frontend: fft
  - override /augment: none
  - override /optimizer: thesis
  - override /scheduler: thesis

frontend: {hop_samples: 128, taper: false, two_sided: true}
model:
  filters: [64, 64, 128, 128, 256, 256]
  kernels: [7, 3, 3, 3, 3, 3]
  strides: [3, 2, 1, 1, 1, 1]
  pools: [2, 2, 2, 2, 1, 2]
  shared: 0
  padded: false
  time_lstm: 0
  dense: 2048
  level_s: 0.0
  phase: none
batch: {excerpts: 321, frames: 1}
trainer: {log_every_n_steps: 100}
