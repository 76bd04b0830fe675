# @package _global_
# The shipped drums stage, for one GPU. Add data.root=SCORES data.samples=SOUNDS; see docs/models.md.
defaults:
  - override /model: drums
  - override /data: rendered

task: drums
data:
  draw: {band: 26, backing: 30, drums: 18, guitar: 8, song: 10, piano: 3, ensemble: 2, noise: 3}
  clips: {train: 30000, valid: 96}
  epoch_steps: 5000
  default_limit: {max_steps: 20000}
batch: {excerpts: 32, frames: 448, new_clips: 2.0}
augment:
  pitch_shift: 2
  gain_db: 0.0
  equaliser_db: 4.0
  bandwidth: 0.15
  reverb: 0.3
  reverb_s: 0.6
  reverb_db: 0.0
  noise: 0.4
  mix: 0.0
optimizer: {lr: 5.0e-3}
scheduler: {warmup: 0.01}
trainer: {benchmark: true, log_every_n_steps: 100}
