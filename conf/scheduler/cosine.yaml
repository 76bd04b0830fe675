# Shares of the run, by whichever limit is nearest.
warmup: 0.015
cooldown: 1.0
shape: cosine
