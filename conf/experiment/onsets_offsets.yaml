# @package _global_
# The default recipe for finding notes, sized for half an hour on a CPU: with onset and offset heads, a second and
# sharper resolution in time, and wider layers.
defaults:
  - override /model: deepcomplex_lstm_cqt
  - override /loss: weighted
  - override /decoder: onsets

frontend: {filter_scale: [1.0, 0.5], max_kernel_samples: [4096, 1024]}
model:
  heads: [frame, onset, offset]
  filters: [12, 20, 16]
  shared: 40
  time_lstm: 32
  dense: 64
