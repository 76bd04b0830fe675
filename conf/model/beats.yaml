# @package _global_
# The network of the beats stage; train it with experiment=beats.
defaults:
  - override /frontend: cues
  - override /optimizer: muon

task: beats
model:
  name: beats
  channels: 48
  slow_channels: 80
  before: [1, 2, 4]
  slow: [1, 2, 4, 0, 8, 3, 0]
  after: [4, 8, 3, 1]
  dropout: 0.0
loss: {heads: {beat: 4.0, downbeat: 1.5, period: 0.4, metre: 0.25}}
batch: {excerpts: 12, frames: 768}
