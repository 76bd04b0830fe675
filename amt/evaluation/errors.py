"""Sorting wrong frames by the kind of mistake (thesis 7.3)."""

import numpy as np

from amt.decoding.signals import over
from amt.grid import MIREX_FRAME_S, MultiF0
from amt.metrics.notes import TOLERANCE_S

_INTERVALS = {"semitone": (1,), "octave": (12, 24, 36), "fifth": (7, 19, 31)}
KINDS = ("timing", *_INTERVALS, "other")
"""A wrong cell is of the first kind that fits: its pitch is right within 50 ms, or that far from a right one."""


def as_roll(frames: MultiF0) -> np.ndarray:
    roll = np.zeros((len(frames.times_s), 128), dtype=bool)
    roll[frames.frame, np.rint(frames.pitch).astype(int).clip(0, 127)] = True
    return roll


def classify(roll: np.ndarray, other: np.ndarray) -> dict[str, np.ndarray]:
    """The cells of `roll` that `other` lacks, by kind: false alarms of an estimate, or misses of a reference."""
    reach = round(TOLERANCE_S / MIREX_FRAME_S)
    padded = np.pad(other, ((0, 0), (36, 36)))
    near = {"timing": over(np.logical_or, other, reach, reach)}
    for kind, intervals in _INTERVALS.items():
        near[kind] = np.zeros_like(other)
        for shift in (36 + sign * interval for interval in intervals for sign in (-1, 1)):
            near[kind] |= padded[:, shift : shift + 128]
    left, kinds = roll & ~other, {}
    for kind, explained in near.items():
        kinds[kind], left = left & explained, left & ~explained
    return kinds | {"other": left}
