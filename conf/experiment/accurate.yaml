# @package _global_
# The shipped model `accurate`: `fast` with more blocks, trained on. Add data.root=SCORES; see docs/models.md.
defaults:
  - fast
  - _self_

init_from: fast
model:
  phase: false
  blocks: [[time, 1, 1], [pitch, 8], [time, 2, 2], [time, 5, 0], [pitch, 8], [time, 12, 0], [time, 2, 2],
           [lstm, 32, 128], [pitch, 8], [time, 1, 1]]
seed: 1
data:
  default_limit: {max_steps: 2500}
batch: {excerpts: 4, frames: 128}
optimizer: {lr: 5.0e-3, warmup: 0.02, cooldown: 0.8}
