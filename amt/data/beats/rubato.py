"""A player's time: how the written seconds of a score are drawn out and hurried."""

from collections.abc import Callable

import numpy as np

from amt.music.events import Beats
from amt.synthesis.chance import Rng, log_uniform, pick, wander

type Warp = Callable[[np.ndarray], np.ndarray]

_STEPS = 4  # to a beat
_SWAYS = {24: 0.09, 6: 0.08, 2: 0.06, 0.7: 0.06, 0.25: 0.05}  # of the tempo's logarithm, by the beats that each lasts
_FAR_S = 1e4


def rubato(rng: Rng, beats: Beats, onsets_s: np.ndarray, freedom: float) -> Warp:
    """`freedom` is 0 for a machine, 0.5 for Bach and 1.5 for Chopin."""
    count = _STEPS * (len(beats) - 1)
    knots_s = np.interp(np.arange(count + 1) / _STEPS, np.arange(len(beats)), beats.time_s)
    struck = np.diff(np.searchsorted(onsets_s, knots_s - 0.01)) > 0
    bar_lines = _STEPS * np.flatnonzero(beats.place[:-1] == 1)

    slowing = sum(size * rng.uniform(0.3, 1.5) * wander(rng, count, _STEPS * span) for span, size in _SWAYS.items())
    slowing += _ritardandos(rng, count, bar_lines) + _lilt(rng, beats.place[:-1])
    slowing += rng.uniform(-0.05, 0.15) * np.convolve(struck - struck.mean(), np.hanning(9) / 4)[4:-4]
    slowing = freedom * slowing
    if freedom > 0.15:
        slowing += _fermatas(rng, struck, bar_lines)
    lengths_s = np.diff(knots_s) * np.exp(slowing.clip(-0.9, 2))
    written_s = np.concatenate([[knots_s[0] - _FAR_S], knots_s, [knots_s[-1] + _FAR_S]])
    played_s = written_s[0] + np.cumsum([0, _FAR_S, *lengths_s, _FAR_S])
    return lambda time_s: np.interp(time_s, written_s, played_s)


def _ritardandos(rng: Rng, count: int, bar_lines: np.ndarray) -> np.ndarray:
    """Towards the ends of phrases, or a breath just before the bar line. Some end on the downbeat's own chord."""
    slowing = np.zeros(count)
    every = pick(rng, (1, 2, 2, 4, 4, 4, 8))
    in_phrase = np.arange(len(bar_lines)) % every == rng.integers(every)
    for bar_line in bar_lines[rng.random(len(bar_lines)) < np.where(in_phrase, 0.6, 0.06)].tolist():
        steps_before = bar_line + _STEPS * pick(rng, (0, 0, 0, 0, 1, -1)) - 1 - np.arange(count)
        fading = np.exp(-steps_before.clip(min=0) / log_uniform(rng, 0.7, 2.5 * every))
        slowing += rng.exponential(0.17 + 0.04 * every) * fading * (steps_before >= 0)
    return slowing


def _lilt(rng: Rng, places: np.ndarray) -> np.ndarray:
    """What is done alike in every bar and beat: a long second beat, or a first note that is leant on."""
    by_place = rng.normal(0, 0.035, places.max() + 1)[places]
    by_step = rng.normal(0, 0.025, _STEPS) + np.eye(_STEPS)[0] * rng.uniform(0, 0.08)
    return np.add.outer(by_place, by_step).ravel()


def _fermatas(rng: Rng, struck: np.ndarray, bar_lines: np.ndarray) -> np.ndarray:
    """On beats in which nothing moves after the first chord, and mostly at the end of a bar."""
    is_still = ~struck.reshape(-1, _STEPS)[:, 1:].any(axis=1)
    chance = np.full(len(is_still), pick(rng, (0, 0, 0.01, 0.03)), float)
    chance[bar_lines // _STEPS - 1] *= 4
    is_held = is_still & (rng.random(len(is_still)) < chance)
    return np.repeat(is_held * rng.uniform(0.25, 1.1, len(is_held)), _STEPS)
