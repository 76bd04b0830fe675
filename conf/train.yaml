defaults:
  - _self_
  - data: synthetic
  - frontend: cqt
  - loss: cross_entropy
  - tolerance: mirex
  - decoder: threshold
  - augment: default
  - optimizer: adamw
  - scheduler: linear
  - logger: tensorboard
  - callbacks: none
  - sweep: grid  # these two apply with -m
  - launcher: local
  - model: deepcomplex_lstm_cqt
  - experiment: null
  - debug: null

run_dir: null  # a new folder under runs/; name a used one to resume it
task: notes
seed: 0
init_from: null  # a shipped model's name, a model.pt or a .ckpt
mix: {}  # more training data: +data@mix.NAME=maps mix.NAME.root=DIR mix.NAME.weight=0.5
batch:  # on each device
  excerpts: 8
  frames: 64
  new_clips: null  # generated clips that come into play at each step; null: all from the start
patience: null  # stop after this many validations without a better score
validation_s: 300  # audio scored at each validation; tuning uses all of it
checkpoint_interval_s: 300
workers: null  # loader processes; by default none on a CPU and up to 14 for each GPU
compile: false
cuda_graph: false  # replay each step on one GPU; the models that are known to allow it turn it on
save_scores: false

# Lightning's own keys. With no limit given, data.default_limit applies.
trainer:
  max_steps: null
  max_epochs: null
  max_time: null  # days:hours:minutes:seconds
  accelerator: auto
  devices: 1
  num_nodes: 1
  strategy: auto
  precision: null  # bf16-mixed where the GPU has it, else 32-true
  sync_batchnorm: false
  accumulate_grad_batches: 1
  gradient_clip_val: null
  gradient_clip_algorithm: null
  min_steps: null
  min_epochs: null
  num_sanity_val_steps: 0
  val_check_interval: null
  check_val_every_n_epoch: 1
  limit_train_batches: null
  limit_val_batches: null
  overfit_batches: 0
  log_every_n_steps: 20
  deterministic: null
  benchmark: null
  profiler: null
  fast_dev_run: false
  detect_anomaly: false
  enable_progress_bar: true
  enable_model_summary: false
