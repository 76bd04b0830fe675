search: grid
metric: score  # the tuned validation score that ranks trials: score, frame_accuracy or note_score
parallel: null  # trials at once; by default as many as the GPUs hold, or 1
