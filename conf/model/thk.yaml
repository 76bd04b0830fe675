# @package _global_
defaults:
  - override /frontend: thk

model:
  name: thk
  heads: [frame]
  filters: 32  # published: 128
  hidden: 16  # published: 4096
  height: 128
  frames: 5  # of 32 ms; published: 25 of 12 ms
batch: {excerpts: 12, frames: 16}
