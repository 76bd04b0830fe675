# @package _global_
# The shipped parts stage. Add data.root=SCORES data.samples=SOUNDS; see docs/models.md.
defaults:
  - override /model: parts
  - override /data: rendered

data:
  draw: {ensemble: 21, chorale: 13, sonata: 5, solo: 13, pop_song: 14, art_song: 4, song: 8, band: 11, piano: 5,
         guitar: 5, keyboard: 1}
  clips: {train: 8000, valid: 56}
  epoch_steps: 1500
  default_limit: {max_steps: 9000}
batch: {new_clips: 1.0}
validation_s: 560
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
