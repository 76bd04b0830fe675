# Scores without audio, for task=beats. The weights of genres and styles say how often each is drawn.
defaults: [_common, _self_]
name: scores
root: null  # a folder of scores; without it all music is composed
genres: {art song: 31, chamber: 23, keyboard: 13, sonata: 3, pop song: 7, groove: 0.5}
styles: {band: 10, pop_song: 8, backing: 1.5, guitar: 1, scatter: 1.5}
composed: 2400  # pieces in those styles
