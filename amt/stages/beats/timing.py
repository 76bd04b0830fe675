"""The exact times of beats: on the chords that mark them or, in steady music, evenly apart."""

import numpy as np

from amt.music.grid import nearest

_TOGETHER_S = 0.05
_REACH_S = 0.045
_AROUND_A_BEAT = 0.28
_STEADY_S = 0.035
_STEADY_SHARE = 0.9
_LEAST_STEADY_BEATS = 8


def on_onsets(beats_s: np.ndarray, onsets_s: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The beats moved to the middle of the nearest chord, and whether each has one."""
    totals_s = np.append(0, onsets_s.cumsum())
    first, stop = np.searchsorted(onsets_s, [onsets_s - _TOGETHER_S, onsets_s + _TOGETHER_S])
    chords_s = (totals_s[stop] - totals_s[first]) / (stop - first)
    nearest_s = chords_s[nearest(chords_s, beats_s)]
    is_marked = np.abs(nearest_s - beats_s) < np.minimum(_REACH_S, np.gradient(beats_s) / 5)
    return np.where(is_marked, nearest_s, beats_s), is_marked


def idle(beats_s: np.ndarray, onsets_s: np.ndarray) -> np.ndarray:
    """Whether nothing starts between each beat's neighbours. Steady music has no fermatas, so none of its beats is."""
    is_idle = np.zeros(len(beats_s), dtype=bool)
    if not _is_steady(beats_s):
        margin_s = _AROUND_A_BEAT * np.gradient(beats_s)
        before, after = np.searchsorted(onsets_s, [(beats_s + margin_s)[:-2], (beats_s - margin_s)[2:]])
        is_idle[1:-1] = before == after
    return is_idle


def evened(beats_s: np.ndarray, is_idle: np.ndarray) -> np.ndarray:
    """With the idle beats evenly between the others."""
    numbers = np.arange(len(beats_s))
    return np.interp(numbers, numbers[~is_idle], beats_s[~is_idle])


def reaching(beats_s: np.ndarray, time_s: float) -> np.ndarray:
    """With more beats at either end, as long as those there, until one is near the time."""
    first_s, last_s = np.diff(beats_s)[[0, -1]]
    before = np.arange(round((beats_s[0] - time_s) / first_s), 0, -1)
    after = np.arange(1, round((time_s - beats_s[-1]) / last_s) + 1)
    return np.concatenate([beats_s[0] - before * first_s, beats_s, beats_s[-1] + after * last_s])


def steadied(beats_s: np.ndarray) -> np.ndarray:
    """Even beats, if nearly all of these are as good as that."""
    return _even(beats_s) if _is_steady(beats_s) else beats_s


def _is_steady(beats_s: np.ndarray) -> bool:
    share = np.mean(np.abs(_even(beats_s) - beats_s) < _STEADY_S)
    return bool(len(beats_s) >= _LEAST_STEADY_BEATS and share >= _STEADY_SHARE)


def _even(beats_s: np.ndarray) -> np.ndarray:
    """The line that the nearest of them lie on."""
    numbers = np.arange(len(beats_s))
    weights = np.ones(len(beats_s))
    for _ in range(4):
        even_s = np.polyval(np.polyfit(numbers, beats_s, 1, w=weights), numbers)
        weights = 1 / np.hypot(even_s - beats_s, _STEADY_S)
    return even_s
