# @package _global_
# Who plays each note. experiment=parts has its data and sizes.
defaults:
  - override /frontend: dual_cqt
  - override /optimizer: muon

task: parts
frontend:
  hop_samples: 512
  filter_scale: [1.5, 0.8]
  max_kernel_samples: [4096, 1280]
model:
  name: parts
  channels: 96
  width: 112
  layers: 4
  attention_heads: 4
  dropout: 0.1
  unevenness_db: 3.0
loss: {heads: {lines: 0.4, seat: 0.7, voiceprint: 0.5}}
augment: {mix: 0.0}
batch: {excerpts: 8, frames: 220}
