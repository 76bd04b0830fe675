# @package _global_
# The shipped model `parts`, for one GPU. Add data.root=SCORES data.samples=NOTES; see docs/models.md.
defaults:
  - override /model: parts
  - override /data: rendered

data:
  draw: {ensemble: 22, chorale: 15, sonata: 7, solo: 10, pop_song: 12, art_song: 4, song: 3, band: 12, piano: 6, guitar: 6,
         keyboard: 2}
  clips: {train: 30000, valid: 96}
  epoch_steps: 4000
  default_limit: {max_steps: 12000}
batch: {excerpts: 32, new_clips: 2.0}
augment:
  pitch_shift: 1  # further would move an instrument's formants to another's
  detune_cents: 12.0
  gain_db: 0.0
  equaliser_db: 4.0
  reverb: 0.6
  reverb_s: 1.1
  reverb_db: 4.0
  noise: 0.6
optimizer: {lr: 3.0e-3, weight_decay: 0.05}
trainer: {log_every_n_steps: 100}
