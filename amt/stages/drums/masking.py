"""Telling a hi-hat or a cymbal that is played with the drums from the drums' own treble."""

import numpy as np

from amt.music.events import DRUMS
from amt.stages.drums.peaks import Peaks

_METALS = [list(DRUMS).index(kind) for kind in ("hi-hat", "cymbal")]
_TOGETHER_S = 0.035
_LEAST_ALONE_SHARE = 0.3
_PLAIN = 0.85


def without_masked_guesses(peaks: Peaks) -> Peaks:
    """A beater's click or a snare's wires could always hide a hi-hat, so the network leans to hearing one.

    One that keeps time is also heard between the drums. Where it seldom is, only its plain hits count under a drum.
    """
    drums_s = peaks.time_s[~np.isin(peaks.kind, _METALS)]
    masked = drums_s.searchsorted(peaks.time_s + _TOGETHER_S) > drums_s.searchsorted(peaks.time_s - _TOGETHER_S)
    guessed = np.zeros(len(peaks), dtype=bool)
    for kind in _METALS:
        own = peaks.kind == kind
        if np.sum(own & ~masked) < _LEAST_ALONE_SHARE * own.sum():
            guessed |= own & masked & (peaks.score < _PLAIN)
    return peaks.select(~guessed)
