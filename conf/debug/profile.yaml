# @package _global_
# Where a step's time goes, as fit-profile.txt in the run's folder.
compile: false
cuda_graph: false
validation_s: 10
trainer:
  max_steps: 50
  profiler: {_target_: lightning.pytorch.profilers.SimpleProfiler, dirpath: "${run_dir}", filename: profile}
