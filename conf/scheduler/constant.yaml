warmup: 0.0
