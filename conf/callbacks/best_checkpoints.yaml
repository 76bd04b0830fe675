best_checkpoints:
  _target_: lightning.pytorch.callbacks.ModelCheckpoint
  dirpath: ${run_dir}/best
  monitor: valid/score
  mode: max
  save_top_k: 3
  save_on_train_epoch_end: false
