# @package _global_
# The shipped model `fast`, for one GPU. Add data.root=SCORES data.samples=NOTES; see docs/models.md.
defaults:
  - override /model: harmonic
  - override /data: rendered

data:
  draw: {piano: 26, guitar: 18, chorale: 11, ensemble: 15, song: 17, noise: 2}
  clips: {train: 30000, valid: 96}
  epoch_steps: 10000
  default_limit: {max_steps: 20000}
batch: {excerpts: 24, frames: 128, new_clips: 2.0}
augment:
  pitch_shift: 2
  gain_db: 0.0
  equaliser_db: 4.0
  reverb: 0.7
  reverb_s: 1.1
  reverb_db: 6.0
  noise: 0.6
  mix: 0.08
loss: {velocity: 0.05}
optimizer: {lr: 5.0e-3}
scheduler: {warmup: 0.01}
decoder:
  # Rendered clips hardly punish a low threshold or a note without an attack, but real recordings do.
  from_onsets: always
  notes:
    onset_threshold: [0.5, 0.6, 0.7]
    restrike_threshold: [0.6, 0.7]
    start_threshold: [0.97, 0.99]
    hold_threshold: [0.6, 0.7]
    min_note_s: [0.05]
    gap_s: [0.0, 0.035]  # a longer gap would delay streamed notes
compile: true
trainer: {benchmark: true, log_every_n_steps: 100}
