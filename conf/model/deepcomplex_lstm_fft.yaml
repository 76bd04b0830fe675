# @package _global_
defaults:
  - deepcomplex_lstm_cqt
  - _self_
  - override /frontend: fft

model:
  filters: [8, 16, 16, 16, 16]
  kernels: [5, 5, 3, 3, 3]
  strides: [2, 1, 1, 1, 1]
