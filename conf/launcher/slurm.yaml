# Each trial is a job. Needs the slurm extra; any other parameter of submitit's AutoExecutor can be added with +.
name: slurm
slurm_partition: null
timeout_min: 1440
cpus_per_task: 8
gpus_per_node: ${trainer.devices}
tasks_per_node: ${trainer.devices}
nodes: ${trainer.num_nodes}
