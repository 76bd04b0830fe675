name: muon
lr: 8.0e-3
weight_decay: 0.02
warmup: 0.01
cooldown: 0.6
