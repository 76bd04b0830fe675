# @package _global_
# The recipe that learns best. experiment=thesis_lstm_cqt is the one that the thesis prints.
defaults:
  - override /frontend: cqt

model:
  name: deepcomplex
  filters: [8, 16, 16, 16]
  kernels: [5, 5, 3, 3]
  strides: [1, 1, 1, 1]
  frequency_lstm: 0
  time_lstm: 128
  bidirectional: true
  span_frames: ${batch.frames}
  skip: true
  dense: 1024
  level_s: 1.0
  phase: advance
  lowest_pitch: 21
  highest_pitch: 104
batch: {excerpts: 16, frames: 20}
