# @package _global_
# The shipped beats stage. Add data.root=SCORES; see docs/models.md.
defaults:
  - override /model: beats
  - override /data: scores

data:
  epoch_steps: 2000
  default_limit: {max_steps: 24000}
validation_s: 6000
optimizer: {lr: 3.0e-3, weight_decay: 0.05}
scheduler: {warmup: 0.01, cooldown: 0.75}
trainer: {benchmark: true, log_every_n_steps: 100}
