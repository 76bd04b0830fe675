"""What the bars that are like a hit's own say about it.

A drummer repeats a pattern while the band above it changes, so a hit that is hidden in one bar is heard in another,
and a consonant that passes for one is not repeated. Repeats are found by correlation, and need no beats. Lengths are
in the network's frames, of which the shipped one has 62.5 a second.
"""

import numpy as np

from amt.decoding.signals import sliding

BLOCK_FRAMES = 64
"""So many share their repeats."""

_MARGIN_FRAMES = 96  # on each side of a block, compared along with it
_NEAREST_FRAMES = 12
_FARTHEST_FRAMES = 750
_LAGS_APART_FRAMES = 4
_REPEATS = 8
_NEUTRAL_SCORE = 0.2  # a repeat's score that speaks neither for a hit nor against it
_WEIGHT = 6.0  # in log odds for each unit of score, where the repeats are exact

_BLUR = np.hanning(7) / 3  # which allows for a drummer's timing
_MEAN_REACH_FRAMES = 64
_PATTERN_FILTER = np.pad(_BLUR, _MEAN_REACH_FRAMES - len(_BLUR) // 2) - 1 / (2 * _MEAN_REACH_FRAMES + 1)

CONTEXT_FRAMES = _FARTHEST_FRAMES + _MARGIN_FRAMES + _MEAN_REACH_FRAMES + BLOCK_FRAMES
"""No score from further away bears on a frame."""


def support(scores: np.ndarray, keep: slice) -> np.ndarray:
    """What to add to the log odds of `scores[keep]`, which are `[frames, kinds]`."""
    start, stop, _ = keep.indices(len(scores))
    outside = ((CONTEXT_FRAMES, CONTEXT_FRAMES), (0, 0))
    pattern = np.apply_along_axis(np.convolve, 0, np.pad(np.sqrt(scores), outside), _PATTERN_FILTER, "same")
    votes = np.pad(sliding(np.maximum, scores, 1, 1) - _NEUTRAL_SCORE, outside)
    added = np.zeros_like(pattern)
    for first in range(CONTEXT_FRAMES + start, CONTEXT_FRAMES + stop, BLOCK_FRAMES):
        block = np.arange(first, first + BLOCK_FRAMES)
        lags, likeness = _repeats(pattern, first - _MARGIN_FRAMES, first + BLOCK_FRAMES + _MARGIN_FRAMES)
        added[block] = _WEIGHT / _REPEATS * np.tensordot(likeness, votes[block + lags[:, None]], axes=1)
    return added[CONTEXT_FRAMES + start : CONTEXT_FRAMES + stop]


def around(values: np.ndarray, reach: int) -> np.ndarray:
    """Each row's neighbours, along a new last axis, with zeros beyond the ends."""
    padded = np.pad(values, [(reach, reach)] + [(0, 0)] * (values.ndim - 1))
    return np.lib.stride_tricks.sliding_window_view(padded, 2 * reach + 1, axis=0)


def _repeats(pattern: np.ndarray, start: int, stop: int) -> tuple[np.ndarray, np.ndarray]:
    """The lags at which `pattern[start:stop]` is most nearly repeated, and its correlation at each."""
    searched = pattern[start - _FARTHEST_FRAMES : stop + _FARTHEST_FRAMES]
    products = sum(map(np.correlate, searched.T, pattern[start:stop].T))
    energies = np.convolve(np.sum(searched**2, axis=1), np.ones(stop - start), "valid")
    likeness = products / np.sqrt(energies * energies[_FARTHEST_FRAMES] + 1e-6)
    lags = np.arange(-_FARTHEST_FRAMES, _FARTHEST_FRAMES + 1)
    is_peak = around(likeness, _LAGS_APART_FRAMES).argmax(axis=1) == _LAGS_APART_FRAMES
    likeness = likeness.clip(min=0) * (is_peak & (np.abs(lags) > _NEAREST_FRAMES))
    best = np.argsort(likeness)[-_REPEATS:]
    return lags[best], likeness[best]
