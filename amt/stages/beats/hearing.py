"""Running the network over a whole piece."""

import numpy as np

from amt.inference.scorer import Scorer
from amt.stages.beats.clock import Clock
from amt.stages.beats.cues import Music, cues

_WINDOW_FRAMES = 768
_HOP_FRAMES = 448


def hear(scorer: Scorer, music: Music, clock: Clock, stop_s: float, metre: int | None) -> np.ndarray:
    """The outputs for each frame up to a time. Windows overlap, and each counts most in its middle."""
    count = int(clock.frames(stop_s)) + 1
    length = min(count, _WINDOW_FRAMES)
    taper = np.hanning(length + 2)[1:-1, None].astype(np.float32)
    dtype = scorer.signature.dtype
    totals = np.zeros((count, sum(scorer.signature.widths.values())), np.float32)
    weights = np.zeros((count, 1), np.float32)
    windows = -((length - count) // _HOP_FRAMES) + 1
    for start in np.linspace(0, count - length, windows).round().astype(int).tolist():
        outputs = scorer(cues(music, clock, range(start, start + length), metre))
        totals[start : start + length] += taper * outputs[:, None].view(np.float32)
        weights[start : start + length] += taper
    totals /= weights
    return totals.view(dtype)[:, 0]
