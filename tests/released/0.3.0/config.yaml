run_dir: run
task: notes
seed: 0
init_from: null
mix: {}
batch:
  excerpts: 2
  frames: 8
  new_clips: null
patience: null
validation_s: 300
checkpoint_interval_s: 300
workers: null
compile: false
cuda_graph: true
save_scores: false
trainer:
  max_steps: 4
  max_epochs: null
  max_time: null
  accelerator: cpu
  devices: 1
  num_nodes: 1
  strategy: auto
  precision: null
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
  enable_progress_bar: false
  enable_model_summary: false
data:
  cache_dir: null
  folds: null
  fold: null
  keep_groups: null
  weight: 1.0
  epoch_steps: 500
  default_limit:
    max_epochs: -1
    max_time: 00:00:03:20
  name: synthetic
  styles:
    piano: 3
    keyboard: 1
    guitar: 2
    chorale: 3
    song: 1
  clips:
    train: 6
    valid: 2
    test: 2
  clip_s: 2.0
  expression: 0.3
  seed: 0
  manifest: null
frontend:
  name: cqt
  sample_rate: 11025
  hop_samples: 384
  lowest_hz: 27.5
  bins: 504
  bins_per_octave: 72
  filter_scale: 1.0
  max_kernel_samples: 4096
loss:
  cross_entropy: 1.0
  mirex: 0.0
  positive: 1.0
  onset: 1.0
  onset_positive: 1.0
  offset: 1.0
  offset_positive: 1.0
  velocity: 0.01
  heads: {}
tolerance:
  onset_s: 0.05
  offset_ratio: 0.2
  offset_s: 0.05
  pitch_cents: 50.0
  velocity: 0.1
  beat_s: 0.07
  drum_s: 0.05
decoder:
  per_pitch: false
  from_onsets: false
  frames: {}
  notes:
    onset_threshold:
    - 0.2
    - 0.3
    - 0.35
    - 0.4
    - 0.45
    - 0.5
    - 0.6
    - 0.7
    restrike_threshold:
    - 0.3
    - 0.4
    - 0.5
    - 0.6
    - 0.7
    - 0.8
    start_threshold:
    - 0.3
    - 0.4
    - 0.5
    - 0.6
    - 0.7
    - 0.8
    - 0.9
    - 0.97
    - 0.99
    hold_threshold:
    - 0.1
    - 0.2
    - 0.3
    - 0.4
    - 0.5
    - 0.6
    - 0.7
    offset_threshold:
    - 0.2
    - 0.3
    - 0.4
    - 0.5
    - 0.6
    - 0.8
    - 1.0
    gap_s:
    - 0.0
    - 0.035
    - 0.09
    min_note_s:
    - 0.0
    - 0.03
    - 0.05
    - 0.07
augment:
  pitch_shift: 3
  detune_cents: 7.0
  gain_db: 10.0
  equaliser_db: 3.0
  reverb_s: 0.8
  reverb_db: 3.0
  bandwidth: 0.15
  reverb: 0.6
  noise: 0.5
  mix: 0.05
optimizer:
  name: muon
  lr: 0.008
  weight_decay: 0.02
scheduler:
  warmup: 0.015
  cooldown: 0.6
  shape: linear
logger:
  tensorboard:
    _target_: lightning.pytorch.loggers.TensorBoardLogger
    save_dir: run
    name: tensorboard
    version: ''
    default_hp_metric: false
callbacks: {}
sweep:
  search: grid
  metric: score
  show:
  - frame_accuracy
  - note_f1
  - note_offset_f1
  parallel: null
launcher:
  name: local
model:
  name: deepcomplex
  heads:
  - frame
  filters:
  - 2
  - 2
  - 2
  kernels:
  - 7
  - 5
  - 3
  strides:
  - 2
  - 3
  - 1
  pools:
  - 1
  - 1
  - 1
  shared: 8
  frequency_lstm: 0
  time_lstm: 4
  bidirectional: true
  span_frames: 8
  dense: 16
  level_s: 1.0
  phase: advance
  lowest_pitch: 21
  highest_pitch: 104
