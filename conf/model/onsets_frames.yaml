# @package _global_
defaults:
  - override /frontend: mel
  - override /loss: weighted
  - override /decoder: onsets

model:
  name: onsets_frames
  heads: [frame, onset, velocity]
  filters: [8, 8, 16]  # published: [32, 32, 64]
  dense: 256  # published: 512
  units: 128
  dropout: 0.1
  span_frames: ${batch.frames}
batch: {excerpts: 8, frames: 32}
