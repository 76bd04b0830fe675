defaults: [_common, _self_]
name: rendered
root: null  # a folder of scores; without it all music is generated
samples: null  # a folder of recorded notes; see data/README.md
styles: {piano: 26, keyboard: 4, guitar: 23, chorale: 13, ensemble: 11, song: 14, band: 4, scatter: 2.5, noise: 2.5}
fonts: [FluidR3_GM, MuseScore_General_Full, TimGM6mb]
held_out_fonts: [sf_GMbank]
clips: {train: null, valid: 48, test: 24}  # null: every excerpt is new; a number: that many clips, cached
clip_s: 10.0
seed: 0
