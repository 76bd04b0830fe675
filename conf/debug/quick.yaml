# @package _global_
# A few steps, and then all that follows them, in one process. A NaN names the operation that made it.
workers: 0
compile: false
cuda_graph: false
validation_s: 10
trainer: {max_steps: 5, log_every_n_steps: 1, detect_anomaly: true}
