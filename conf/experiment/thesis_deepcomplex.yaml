# @package _global_
# Deep Complex as the thesis describes it (5.6.4): a batch is 321 single frames, each from its own piece.
defaults:
  - override /model: deepcomplex
  - override /frontend: fft
  - override /augment: none
  - override /optimizer: thesis
  - override /scheduler: thesis

frontend: {hop_samples: 128, taper: false, two_sided: true}
model:
  filters: [16, 32, 64, 64, 128, 128]
  kernels: [6, 3, 3, 3, 3, 3]
  strides: [2, 2, 1, 1, 1, 1]
  pools: [2, 2, 2, 2, 1, 2]
  shared: 0
  frequency_lstm: 0
  time_lstm: 0
  dense: 2048
  level_s: 0.0
  phase: raw
batch: {excerpts: 321, frames: 1}
trainer: {log_every_n_steps: 100}
