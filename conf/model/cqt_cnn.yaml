# @package _global_
defaults:
  - override /frontend: cqt_36

model:
  name: cqt_cnn
  filters: [12, 16]
  dense: 512
  dropout: 0.1
  onsets: false  # true gives DT
batch: {excerpts: 12, frames: 16}
