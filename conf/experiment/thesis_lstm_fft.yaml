# @package _global_
# The thesis as printed (5.7, Figure 15), whose LSTM runs along frequency.
defaults:
  - override /model: deepcomplex_lstm_fft
  - override /frontend: fft
  - override /augment: none
  - override /optimizer: thesis
  - override /scheduler: thesis

frontend: {hop_samples: 128, taper: false}
model:
  filters: [16, 32, 64, 64, 128, 128]
  kernels: [3, 3, 3, 3, 3, 3]
  strides: [1, 2, 1, 1, 1, 1]
  pools: [2, 2, 2, 2, 1, 2]
  shared: 0
  frequency_lstm: 512
  time_lstm: 0
  dense: 2048
  level_s: 0.0
  phase: raw
batch: {excerpts: 1, frames: 321}
trainer: {log_every_n_steps: 100}
