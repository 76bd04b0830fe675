# @package _global_
defaults:
  - override /frontend: cfp
  - override /decoder: median
  - override /augment: none

model:
  name: cfp
  heads: [frame]
  harmonics: [1.0, 0.3, 0.3]  # weights in the mean
  periods: [2.0, 0.3]
  softness: 0.001
