name: adamw
lr: 2.0e-3
weight_decay: 0.05
warmup: 0.02  # shares of the run, by whichever limit is nearest
cooldown: 0.6
