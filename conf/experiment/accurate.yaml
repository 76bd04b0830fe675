# @package _global_
# The shipped model `fast`. Add data.root=SCORES, a folder of MusicNet's labels; see docs/models.md.
defaults:
  - override /model: harmonic
  - override /data: rendered

data:
  clips: {train: 4000}
  default_limit: {max_steps: 8000}
augment: {pitch_shift: 2, gain_db: 0.0}
