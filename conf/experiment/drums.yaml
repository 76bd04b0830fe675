# @package _global_
# The shipped drums stage, for one CPU core. Add data.root=SCORES data.samples=SOUNDS; see docs/models.md.
defaults:
  - override /model: drums
  - override /data: rendered

task: drums
data:
  # Drummers cost little to render, and training plays them over the other clips.
  styles: {drums: 55, backing: 15, band: 8, pop_song: 5, guitar: 4.5, piano: 2, song: 4, noise: 1.5, ensemble: 1.5,
           art_song: 0.5, solo: 0.5, sonata: 0.5, chorale: 0.5, keyboard: 1, scatter: 0.5}
  clips: {train: 4500, valid: 60, test: 12}
  epoch_steps: 20000
  default_limit: {max_steps: 4400}
batch: {excerpts: 8, frames: 320, new_clips: 2.0}
augment:
  pitch_shift: 2
  detune_cents: 25.0
  gain_db: 0.0
  equaliser_db: 4.0
  bandwidth: 0.15
  reverb: 0.3
  reverb_s: 0.6
  reverb_db: 0.0
  noise: 0.4
  mix: 0.0
optimizer: {lr: 6.0e-3}
scheduler: {warmup: 0.01}
trainer: {benchmark: true, log_every_n_steps: 100}
