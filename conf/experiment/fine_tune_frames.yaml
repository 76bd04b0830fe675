# @package _global_
# Chosen by init_from= alone for a model with no onset head. Network and frontend come from the file.
optimizer: {lr: 4.0e-4}
scheduler: {warmup: 0.03, cooldown: 0.8}
data:
  epoch_steps: 250
  default_limit: {max_epochs: -1, max_time: "00:00:10:00"}
cuda_graph: false  # the file's network may be anyone's
