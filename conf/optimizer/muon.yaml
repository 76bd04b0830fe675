name: muon
lr: 8.0e-3
weight_decay: 0.02
