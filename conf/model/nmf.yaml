# @package _global_
defaults:
  - override /frontend: cqt_36
  - override /decoder: median
  - override /augment: none

model:
  name: nmf
  heads: [frame]
  beta: 0.5
  power: 0.7
  iterations: 30
batch: {excerpts: 64, frames: 8}
