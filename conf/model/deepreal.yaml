# @package _global_
defaults:
  - deepcomplex_lstm_cqt
  - _self_

model:
  name: deepreal
  filters: [16, 32, 24]
  padded: true
cuda_graph: false
