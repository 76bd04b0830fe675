"""The level at which a piece is counted, as the broad course of its tempo."""

import numpy as np

from amt.decoding.signals import softmax
from amt.stages.beats.clock import FRAME_RATE
from amt.stages.beats.outputs import PERIODS
from amt.viterbi import best_path

_OCTAVES = np.log2(PERIODS)
_BLUR = 0.16  # octaves by which single beats differ from the tempo
_DOUBT = 0.01
_NEAR = 0.2  # octaves from a tempo that is told
_DRIFT_COST = 100.0  # of an octave
_LEAP_COST = 40.0  # the most that a change costs, unless it may be one of level
_LEVELS = np.log2([2, 3, 4])


def beat_lengths_s(period_logits: np.ndarray, tempo_near: float | None) -> np.ndarray:
    """For each second. It drifts freely, but leaps to another level only where the music leaves no doubt."""
    apart = _OCTAVES[:, None] - _OCTAVES
    seconds = np.split(period_logits, range(FRAME_RATE, len(period_logits), FRAME_RATE))
    likely = np.array([softmax(logits).mean(axis=0) for logits in seconds]) @ np.exp(-0.5 * (apart / _BLUR) ** 2)
    is_of_level = (np.abs(np.abs(apart)[:, :, None] - _LEVELS) < 0.2).any(axis=2)
    change_costs = np.minimum(_DRIFT_COST * np.abs(apart), np.where(is_of_level, np.inf, _LEAP_COST))
    scores = np.log(likely + _DOUBT)
    if tempo_near:
        scores -= (np.log2(PERIODS * tempo_near / 60 / FRAME_RATE) / _NEAR) ** 2
    path = best_path(scores, -change_costs)
    return _smoothed(PERIODS[path] / FRAME_RATE, reach=2)


def course_of(beats_s: np.ndarray) -> np.ndarray:
    """How long each beat but the last would be, without its rubato and its fermatas."""
    lengths_s = np.pad(np.diff(beats_s), 3, mode="symmetric")
    return _smoothed(np.median(np.lib.stride_tricks.sliding_window_view(lengths_s, 7), axis=1), reach=2)


def _smoothed(lengths_s: np.ndarray, reach: int) -> np.ndarray:
    padded = np.pad(np.log(lengths_s), reach, mode="edge")
    return np.exp(np.convolve(padded, np.full(2 * reach + 1, 1 / (2 * reach + 1)), mode="valid"))
