# @package _global_
defaults:
  - override /frontend: gammatone

model:
  name: tdnn
  heads: [frame]
  hidden: 12
  delays: 1  # frames on each side, in each of two layers
batch: {excerpts: 16, frames: 16}
