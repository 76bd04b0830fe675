# @package _global_
# No LSTM: each frame stands alone.
defaults:
  - deepcomplex_lstm_fft
  - _self_

model:
  time_lstm: 0
batch: {excerpts: 40, frames: 8}
