# @package _global_
# One batch again and again. A network that can learn takes train/loss towards its floor.
defaults:
  - override /augment: none

workers: 0
validation_s: 10
trainer: {max_steps: 200, log_every_n_steps: 5, overfit_batches: 1}
