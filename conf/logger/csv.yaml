csv:  # csv/version_N/metrics.csv, with a new N each time that the run resumes
  _target_: lightning.pytorch.loggers.CSVLogger
  save_dir: ${run_dir}
  name: csv
