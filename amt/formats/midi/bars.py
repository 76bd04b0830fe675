"""Beats as a sequencer counts them: each with a length in quarter notes, and in a bar with a metre."""

from dataclasses import dataclass
from itertools import pairwise

import numpy as np

from amt.music.events import Beats, Metres
from amt.music.signatures import COMMON_TIME, Metre, beats_in_bar

TOGETHER_S = 0.01

_LONGEST_BEAT_S = 4.0
_MOST_BEATS_IN_A_BAR = 32


@dataclass(frozen=True)
class Bars:
    """A row for each beat. Long pauses are filled with whole bars."""

    times_s: np.ndarray
    lengths: np.ndarray
    per_bar: np.ndarray
    denominator: np.ndarray
    downbeats: list[int]
    """Their rows. There are none if neither places nor metres are known."""

    @classmethod
    def of(cls, beats: Beats, metres: Metres) -> Bars:
        numerator, denominator = _metre_at(metres, beats.time_s)
        per_bar = _beats_per_bar(beats, numerator, bool(metres))
        units = np.where(numerator % per_bar == 0, numerator // per_bar, 1) if metres else np.ones_like(per_bar)
        given = _numbers_with_pauses(beats.time_s, per_bar)
        every = np.arange(given[-1] + 1)
        source = np.searchsorted(given, every, side="right") - 1
        downbeats = given[beats.place == 1]
        if metres and not len(downbeats):
            downbeats = given[np.unique(np.searchsorted(beats.time_s, metres.time_s).clip(max=len(beats) - 1))]
        return cls(
            times_s=np.interp(every, given, beats.time_s),
            lengths=(units * 4 / denominator)[source],
            per_bar=per_bar[source],
            denominator=denominator[source],
            downbeats=downbeats.tolist(),
        )

    def signatures(self, positions: np.ndarray) -> dict[float, Metre]:
        """By the position of each bar, given that of each beat. What lies before the first downbeat is barred too."""
        if not self.downbeats:
            return {}
        opening = self.lengths[0] * self.per_bar[0]
        pickup = positions[self.downbeats[0]] % opening
        signatures = {0.0: _metre_of(pickup, self.denominator[0])}
        signatures[pickup] = _metre_of(opening, self.denominator[0])
        for start, count in _bars(self.downbeats, self.per_bar.tolist()):
            signatures[positions[start]] = _metre_of(count * self.lengths[start], self.denominator[start])
        return signatures


def _metre_at(metres: Metres, times_s: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Numerators and denominators. The first metre holds before its time too."""
    metres = metres or Metres([(0.0, *COMMON_TIME)])
    index = (np.searchsorted(metres.time_s, times_s + TOGETHER_S) - 1).clip(min=0)
    return metres.numerator[index], metres.denominator[index]


def _beats_per_bar(beats: Beats, numerator: np.ndarray, metre_is_known: bool) -> np.ndarray:
    """For each beat, the commonest count of the whole bars in its metre, and without any the metre's own count."""
    per_bar = np.zeros(len(beats), dtype=int)
    downbeats = np.flatnonzero(beats.place == 1)
    for value in np.unique(numerator).tolist():
        lengths = np.diff(downbeats)[numerator[downbeats[:-1]] == value]
        if len(lengths):
            usual = min(np.bincount(lengths).argmax(), _MOST_BEATS_IN_A_BAR)
        elif metre_is_known:
            usual = beats_in_bar(value)
        else:
            usual = max(value, beats.place.max())
        per_bar[numerator == value] = usual
    return per_bar


def _numbers_with_pauses(times_s: np.ndarray, per_bar: np.ndarray) -> np.ndarray:
    """Each beat's number from 0, once long pauses are filled with whole bars."""
    added_bars = np.ceil((np.diff(times_s) / _LONGEST_BEAT_S - 1) / per_bar[:-1]).clip(min=0).astype(int)
    return np.append(0, np.cumsum(1 + added_bars * per_bar[:-1]))


def _bars(downbeats: list[int], per_bar: list[int]) -> list[tuple[int, int]]:
    """Each bar's first beat and its count of beats. A stretch of twice the usual count or more is several bars."""
    bars = []
    for start, stop in pairwise(downbeats):
        usual = per_bar[start]
        while stop - start >= 2 * usual:
            bars.append((start, usual))
            start += usual
        bars.append((start, stop - start))
    return [*bars, (downbeats[-1], per_bar[downbeats[-1]])]


def _metre_of(quarters: float, denominator: int) -> Metre:
    """A bar of that length, in the given unit or a shorter one."""
    top, bottom = float(quarters * denominator / 4).as_integer_ratio()
    return top, bottom * denominator
