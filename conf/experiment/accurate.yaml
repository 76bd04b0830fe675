# @package _global_
# The shipped model `accurate`, for one GPU. Add data.root=SCORES data.samples=NOTES; see docs/models.md.
defaults:
  - fast
  - _self_

model:
  stem: 32
  channels: 96
  blocks: [[time, 1, 1], [pitch, 16], [time, 2, 2], [time, 4, 4], [pitch, 16], [time, 8, 8], [time, 16, 16],
           [time, 1, 1], [pitch, 16], [time, 32, 32], [time, 3, 3], [pitch, 16], [time, 1, 1]]
data:
  default_limit: {max_steps: 20000}
batch: {excerpts: 20, frames: 192, new_clips: 1.5}
optimizer: {lr: 4.0e-3}
decoder:
  notes: {onset_threshold: [0.65, 0.7, 0.8], restrike_threshold: [0.65, 0.7, 0.8]}
