"""The exact times of beats: on the chords that mark them or, in steady music, evenly apart."""

import numpy as np

_TOGETHER_S = 0.03
_LEAST_REACH_S = 0.05
_REACH = 0.07  # of a beat
_STEADY_S = 0.035
_STEADY_SHARE = 0.9
_LEAST_STEADY_BEATS = 8


def on_onsets(beats_s: np.ndarray, onsets_s: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The beats moved to the middle of the nearest chord, and whether each has one."""
    totals_s = np.append(0, onsets_s.cumsum())
    first, stop = np.searchsorted(onsets_s, [onsets_s - _TOGETHER_S, onsets_s + _TOGETHER_S])
    chords_s = (totals_s[stop] - totals_s[first]) / (stop - first)
    nearest_s = chords_s[np.searchsorted((chords_s[1:] + chords_s[:-1]) / 2, beats_s)]
    length_s = np.gradient(beats_s)
    is_marked = np.abs(nearest_s - beats_s) < np.clip(_REACH * length_s, _LEAST_REACH_S, 0.2 * length_s)
    return np.where(is_marked, nearest_s, beats_s), is_marked


def steadied(beats_s: np.ndarray) -> np.ndarray | None:
    """Even beats, if nearly all of these are as good as that."""
    if len(beats_s) < _LEAST_STEADY_BEATS:
        return None
    numbers = np.arange(len(beats_s))
    even_s = beats_s
    for reach_s in (np.inf, 2 * _STEADY_S, _STEADY_S):
        near = np.abs(even_s - beats_s) < reach_s
        if near.mean() < 0.5:
            return None
        even_s = np.polyval(np.polyfit(numbers[near], beats_s[near], 1), numbers)
    return even_s if np.mean(np.abs(even_s - beats_s) < _STEADY_S) >= _STEADY_SHARE else None
