"""Sorting wrong frames by the kind of mistake (thesis 7.3)."""

from collections import Counter

import numpy as np

from amt.decoding.signals import sliding
from amt.metrics.notes import TOLERANCE_S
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
    reach = round(TOLERANCE_S / MIREX_FRAME_S)
    lead = min(reach, rows.start)
    timing = sliding(np.logical_or, other[rows.start - lead : rows.stop + reach], reach, reach)
    roll, other = roll[rows], other[rows]
    near, padded = {"timing": timing[lead : lead + len(roll)]}, np.pad(other, ((0, 0), (36, 36)))
    for kind, intervals in _INTERVALS.items():
        near[kind] = np.zeros_like(other)
        for shift in (36 + sign * interval for interval in intervals for sign in (-1, 1)):
            near[kind] |= padded[:, shift : shift + 128]
    left, kinds = roll & ~other, {}
    for kind, explained in near.items():
        kinds[kind], left = left & explained, left & ~explained
    return kinds | {"other": left}
