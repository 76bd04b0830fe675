# @package _global_
defaults:
  - override /frontend: dual_cqt
  - override /loss: weighted
  - override /decoder: onsets
  - override /optimizer: muon

model:
  name: harmonic
  heads: [frame, onset, velocity]
  stem: 24
  channels: 40
  # [time, dilation, frames ahead], [pitch, shared channels] or [lstm, units, span in frames]
  blocks: [[time, 1, 1], [pitch, 8], [time, 2, 2], [time, 5, 0], [pitch, 8], [time, 12, 0], [time, 2, 2]]
  frame_s: 0.032
  level_s: 2.0
  gain: 300.0  # in log(1 + gain * magnitude / level)
  phase: false  # true adds the phase advance, as a complex input; docs/findings.md compares them
batch: {excerpts: 8, frames: 80}
cuda_graph: true
