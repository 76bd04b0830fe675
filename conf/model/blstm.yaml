# @package _global_
defaults:
  - override /frontend: semitones
  - override /loss: weighted
  - override /decoder: onsets

model:
  name: blstm
  heads: [frame, onset]
  units: 88
  layers: 3
  span_frames: ${batch.frames}
optimizer: {lr: 5.0e-3}
batch: {excerpts: 12, frames: 32}
