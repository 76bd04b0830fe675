# @package _global_
defaults:
  - override /frontend: cqt_36
  - override /decoder: median
  - override /augment: none

model:
  name: plca
  heads: [frame]
  slopes: [0.5, 1.5]  # one template for each, starting as 1 / harmonic ** slope
  shifts: [-0.2, 0.0, 0.2]
  sparsity: 1.05
  power: 0.7
  iterations: 20
batch: {excerpts: 64, frames: 8}
