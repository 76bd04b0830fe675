# Multi-F0 comes from a note decoder of its own, where that beats a threshold.
defaults: [threshold, _self_]
from_onsets: true  # or always, even where it does not
