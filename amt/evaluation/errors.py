"""Sorting wrong frames by the kind of mistake (thesis 7.3)."""

from collections import Counter

import numpy as np

from amt.decoding.signals import sliding
from amt.metrics.tolerances import MIREX
from amt.music.grid import MIREX_FRAME_S, MultiF0

_BLOCK_FRAMES = 4096
_INTERVALS = {"semitone": (1,), "octave": (12, 24, 36), "fifth": (7, 19, 31)}
KINDS = ("timing", *_INTERVALS, "other")
"""A wrong cell is of the first kind that fits: its pitch is right within 50 ms, or that far from a right one."""


def as_roll(frames: MultiF0) -> np.ndarray:
    roll = np.zeros((len(frames.times_s), 128), dtype=bool)
    roll[frames.frame, np.rint(frames.pitch).astype(int).clip(0, 127)] = True
    return roll


def count_kinds(roll: np.ndarray, other: np.ndarray) -> Counter[str]:
    """How many cells `classify` gives of each kind, found in blocks that stay in the cache."""
    counts: Counter[str] = Counter()
    for start in range(0, len(roll), _BLOCK_FRAMES):
        for kind, cells in classify(roll, other, slice(start, start + _BLOCK_FRAMES)).items():
            counts[kind] += int(np.count_nonzero(cells))
    return counts


def classify(roll: np.ndarray, other: np.ndarray, rows: slice) -> dict[str, np.ndarray]:
    """The cells in `rows` of `roll` that `other` lacks, by kind: false alarms, or with the two swapped, misses."""
    explanations = {"timing": _near_in_time(other, rows)}
    explanations |= {kind: _at_intervals(other[rows], intervals) for kind, intervals in _INTERVALS.items()}
    left = roll[rows] & ~other[rows]
    kinds = {}
    for kind, explained in explanations.items():
        kinds[kind] = left & explained
        left &= ~explained
    return kinds | {"other": left}


def _near_in_time(roll: np.ndarray, rows: slice) -> np.ndarray:
    """For `rows`, whether each pitch sounds within 50 ms."""
    reach = round(MIREX.onset_s / MIREX_FRAME_S)
    lead = min(reach, rows.start)
    near = sliding(np.logical_or, roll[rows.start - lead : rows.stop + reach], reach, reach)
    return near[lead : lead + len(roll[rows])]


def _at_intervals(roll: np.ndarray, intervals: tuple[int, ...]) -> np.ndarray:
    """Whether a pitch sounds at one of these distances above or below each cell."""
    near = np.zeros_like(roll)
    for interval in intervals:
        near[:, interval:] |= roll[:, :-interval]
        near[:, :-interval] |= roll[:, interval:]
    return near
