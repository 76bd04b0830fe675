# @package _global_
# The thesis's kind of network, with one dense head over the whole spectrum, at a size that learns on a CPU.
defaults:
  - override /optimizer: adamw

model:
  filters: [8, 16, 16, 16]
  kernels: [5, 5, 3, 3]
  strides: [1, 1, 1, 1]
  pools: [2, 2, 1, 2]
  shared: 0
  time_lstm: 128
  dense: 1024
batch: {excerpts: 16, frames: 20}
