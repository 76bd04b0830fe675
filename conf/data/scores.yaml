# Scores without audio, for task=beats. The weights of genres and styles say how often each is drawn.
defaults: [_common, _self_]
name: scores
root: null  # a folder of scores; without it all music is composed
genres: {art song: 28, chamber: 21, keyboard: 13, sonata: 3, pop song: 4.5, groove: 0.5}
styles: {band: 13, pop_song: 6, backing: 3, guitar: 1.5, hymn: 5.5, dance: 3.5, scatter: 1}
composed: 5000  # pieces in those styles
