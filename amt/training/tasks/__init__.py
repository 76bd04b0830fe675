"""Tasks: what is learned. The loop, resuming, sweeps, logging, the model file and export serve them all."""
