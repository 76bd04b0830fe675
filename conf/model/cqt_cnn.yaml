# @package _global_
defaults:
  - override /frontend: cqt_36

model:
  name: cqt_cnn
  heads: [frame]
  filters: [12, 16]
  dense: 512
  dropout: 0.1
  onsets: false  # true adds the onset head, which gives DT
batch: {excerpts: 12, frames: 16}
