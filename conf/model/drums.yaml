# @package _global_
# The network of the drums stage; train it with experiment=drums.
defaults:
  - override /frontend: matrix_fft
  - override /optimizer: muon

model:
  name: drums
  bands: 64
  filters: [16, 16, 32]
  channels: 96
  dilations: [1, 2, 4, 8, 16, 32, 48, 3, 1]
  dropout: 0.0
