# @package _global_
# The default recipe for finding notes, sized for half an hour on a CPU: with onset and offset heads that weigh more,
# an eighth octave, a second and sharper resolution in time, wider layers and more varied rooms.
defaults:
  - override /model: deepcomplex_lstm_cqt
  - override /loss: weighted
  - override /decoder: onsets

frontend:
  sample_rate: 16000
  hop_samples: 512
  bins: 576
  filter_scale: [1.0, 0.5]
  max_kernel_samples: [5632, 1280]
model:
  heads: [frame, onset, offset]
  filters: [12, 20, 16]
  shared: 40
  time_lstm: 32
  dense: 64
loss: {onset: 6.0, offset: 2.0}
augment: {equaliser_db: 5.0, reverb: 0.75, reverb_db: 6.0}
