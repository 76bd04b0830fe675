defaults:
  - _self_
  - data: synthetic
  - tolerance: mirex
  - decoder: onsets

checkpoint: null  # a shipped name, a method, a model.pt, .ckpt or .onnx; or a list of them
estimates: null  # a folder of anyone's output files; or a list of them
stages: null  # a model of your own for parts, drums or beats, in place of the shipped one; or a list of them
find: [notes, parts, drums, beats]  # beyond the notes, only in the pieces that have such labels
tell_parts: false  # tell the model each piece's true players, as --parts does
run_dir: null  # a new folder under runs/
split: test  # train, valid, test or all; a data set without splits is taken whole
tune: false  # tune decoding on the validation split first, and write a new model.pt
save_scores: false
report: true
device: auto
estimate_units: {pitch: null, time: null}  # as data.pitch_unit and data.time_unit
estimate_suffix: null  # as data.label_suffix; or all that follows a piece's name, as in _basic_pitch.mid
