# @package _global_
# The shipped model `fast`. Add data.root=SCORES, a folder of MusicNet's labels; see docs/models.md.
defaults:
  - override /model: harmonic
  - override /data: rendered

model: {phase: true}
data:
  clips: {train: 3500, valid: 32}
  default_limit: {max_steps: 8000}
batch: {excerpts: 6, frames: 80}
augment: {pitch_shift: 2, gain_db: 0.0, equaliser_db: 3.5, mix: 0.08}
validation_s: 200
