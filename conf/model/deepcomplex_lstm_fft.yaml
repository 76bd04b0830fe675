# @package _global_
# Pitches are not evenly spaced on an FFT, so they cannot share a head.
defaults:
  - deepcomplex_lstm_cqt
  - _self_
  - override /frontend: fft
  - override /optimizer: adamw

model:
  filters: [8, 16, 16, 16, 16]
  kernels: [5, 5, 3, 3, 3]
  strides: [2, 1, 1, 1, 1]
  pools: [2, 2, 2, 1, 2]
  shared: 0
  time_lstm: 128
  dense: 1024
batch: {excerpts: 16, frames: 20}
cuda_graph: false
