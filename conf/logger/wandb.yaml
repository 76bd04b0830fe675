wandb:
  _target_: amt.training.loggers.Wandb
  save_dir: ${run_dir}
  name: ${run_dir}
  project: amt
  offline: false
