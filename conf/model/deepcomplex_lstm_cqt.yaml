# @package _global_
# The recipe that learns best. experiment=thesis_lstm_cqt is the one that the thesis prints.
defaults:
  - override /frontend: cqt
  - override /optimizer: muon

model:
  name: deepcomplex
  heads: [frame]
  filters: [8, 16, 12]
  kernels: [7, 5, 3]
  strides: [2, 3, 1]  # down to one position a semitone
  pools: [1, 1, 1]
  shared: 32  # channels of a read-out that all pitches share; 0 gives the thesis's dense one
  frequency_lstm: 0
  time_lstm: 24
  bidirectional: true
  span_frames: ${batch.frames}
  dense: 32
  level_s: 1.0
  phase: advance
  lowest_pitch: 21
  highest_pitch: 104
batch: {excerpts: 6, frames: 48}
cuda_graph: true
