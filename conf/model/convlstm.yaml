# @package _global_
defaults:
  - override /frontend: cqt_36
  - override /loss: weighted
  - override /decoder: onsets

model:
  name: convlstm
  heads: [frame, onset]
  filters: 8
  units: 24
  span_frames: ${batch.frames}
optimizer: {lr: 5.0e-3}
batch: {excerpts: 6, frames: 32}
