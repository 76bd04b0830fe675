# @package _global_
# The network of the drums stage; train it with experiment=drums.
defaults:
  - override /frontend: matrix_fft
  - override /optimizer: muon

model:
  name: drums
  bands: 96
  filters: [32, 32, 32, 48]
  channels: 104
  dilations: [1, 2, 4, 8, 16, 32, 48, 24, 3, 1]
  dropout: 0.1
cuda_graph: true
