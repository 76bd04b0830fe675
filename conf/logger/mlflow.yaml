mlflow:
  _target_: amt.training.loggers.MLflow
  save_dir: ${run_dir}
  run_name: ${run_dir}
  experiment_name: amt
  tracking_uri: null  # $MLFLOW_TRACKING_URI, or else mlflow.db in the run's folder
