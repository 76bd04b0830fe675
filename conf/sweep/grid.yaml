search: grid
metric: score  # ranks trials, on the validation split: score, note_score or any metric of docs/evaluation.md
show: [frame_accuracy, note_f1, note_offset_f1]  # of the test split, or of validation as in valid_note_f1
parallel: null  # trials at once; by default as many as the GPUs hold, or 1
