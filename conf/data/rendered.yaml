defaults: [_common, _self_]
name: rendered
root: null  # a folder of scores; without it all music is generated
samples: null  # a folder of recorded notes; see data/README.md
styles: {ensemble: 20, chorale: 13, sonata: 7, solo: 8, pop_song: 10, art_song: 4.5, song: 2.5, band: 10, backing: 7,
         drums: 18, piano: 9, guitar: 7, keyboard: 2, scatter: 1, noise: 1.5}
draw: null  # other weights for some of those styles, which need no other clips
fonts: [FluidR3_GM, MuseScore_General_Full, TimGM6mb]
optional_fonts: [GeneralUser]  # played too, where data.samples holds them
held_out_fonts: [sf_GMbank]
clips: {train: null, valid: 48, test: 24}  # null: every excerpt is new; a number: that many clips, cached
clip_s: 10.0
seed: 0
