# @package _global_
# Chosen by init_from= alone for a model with an onset head. Network and frontend come from the file.
defaults:
  - override /model: harmonic

optimizer: {lr: 1.5e-3}
scheduler: {warmup: 0.03, cooldown: 0.8}
augment: {pitch_shift: 2}
data:
  epoch_steps: 250
  default_limit: {max_epochs: -1, max_time: "00:00:10:00"}
cuda_graph: false  # the file's network may be anyone's
