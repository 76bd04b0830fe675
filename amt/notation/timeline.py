"""The beats and bars on which a performance is written. Positions count beats from 0, or `TICKS` to a beat."""

from dataclasses import dataclass, replace
from fractions import Fraction
from functools import cached_property

import numpy as np
from numpy.typing import ArrayLike

from amt.music.events import Beats, Metres
from amt.music.performance import Performance
from amt.music.score import beat_length
from amt.music.signatures import Metre, beats_in_bar

TICKS = 32 * 9 * 5 * 7
"""Every division of a beat is a whole number of these."""

_SHORTEST_BEAT_S = 0.05
_SPARE_BEATS = 2  # around the notes, which may be moved outwards
_TOGETHER_S = 0.06
_STRAIGHT = 0.5


@dataclass(frozen=True)
class Timeline:
    times_s: np.ndarray
    beats: np.ndarray
    """The position at each of those times. It moves evenly between them."""
    metres: list[Metre]
    """Of each bar. Bars are full, and reach past the notes at both ends."""
    is_free: bool = False
    """The music has no beat, so these only serve to write it down."""
    off_beat: float = _STRAIGHT
    """How far into a beat its second half is played."""

    @property
    def is_swung(self) -> bool:
        return self.off_beat != _STRAIGHT

    def beats_at(self, times_s: ArrayLike) -> np.ndarray:
        return np.interp(times_s, self.times_s, self.beats)

    def seconds_at(self, beats: ArrayLike) -> np.ndarray:
        return np.interp(beats, self.beats, self.times_s)

    @cached_property
    def downbeats(self) -> np.ndarray:
        """Each bar's first beat, and then the end of the last."""
        return np.cumsum([0, *(beats_in_bar(numerator) for numerator, _ in self.metres)])

    @cached_property
    def lengths(self) -> list[Fraction]:
        """Of each beat, in quarters."""
        return [length for metre in self.metres for length in [beat_length(metre)] * beats_in_bar(metre[0])]

    @cached_property
    def periods_s(self) -> np.ndarray:
        return np.diff(self.seconds_at(np.arange(self.downbeats[-1] + 1)))

    def bar_at(self, ticks: ArrayLike) -> np.ndarray:
        return np.searchsorted(self.downbeats * TICKS, ticks, side="right") - 1


def timeline_of(performance: Performance) -> Timeline:
    onsets_s = performance.onsets_s
    beats = performance.beats or Beats()
    beats = beats.select(np.diff(beats.time_s, prepend=-np.inf) > _SHORTEST_BEAT_S)
    if not len(onsets_s):
        onsets_s = np.append(beats.time_s, 0.0)[:1]
    end_s = max(performance.notes.offset_s.max(initial=-np.inf), onsets_s[-1])
    metres = performance.metres or Metres([(0, _usual_count(beats), 4)])
    if len(beats) < 2:
        return _free_time(onsets_s, end_s, _metre_at(metres, onsets_s[0]))
    timeline = _barred(beats, metres, onsets_s[0], end_s)
    return replace(timeline, off_beat=_off_beat(timeline, onsets_s))


def _off_beat(timeline: Timeline, onsets_s: np.ndarray) -> float:
    """Music swings if many beats have a note near their last third, and few have one earlier."""
    beat, phase = np.divmod(timeline.beats_at(onsets_s[np.diff(onsets_s, prepend=-np.inf) > _TOGETHER_S]), 1)
    late = phase[(phase > 0.57) & (phase < 0.8)]
    early = phase[(phase > 0.2) & (phase <= 0.57)]
    is_usual = len(late) > max(0.25 * len(np.unique(beat)), 2 * len(early), 8)
    if is_usual and np.median(late) < 0.72 and all(beat_length(metre) == 1 for metre in timeline.metres):
        return float(np.median(late))
    return _STRAIGHT


def _usual_count(beats: Beats) -> int:
    counts = np.diff(np.flatnonzero(beats.place == 1))
    return min(int(np.bincount(counts).argmax()), 255) if len(counts) else max(beats.place.max(initial=0), 4)


def _metre_at(metres: Metres, time_s: float) -> Metre:
    row = max(np.searchsorted(metres.time_s, time_s, side="right") - 1, 0)
    denominator = int(metres.denominator[row])
    return int(metres.numerator[row]), denominator if denominator in (1, 2, 4, 8, 16, 32) else 4


def _barred(beats: Beats, metres: Metres, start_s: float, end_s: float) -> Timeline:
    """Bars run from downbeat to downbeat. Where those are unknown, and beyond the beats, the metre counts them off."""
    periods_s = np.diff(beats.time_s)
    first_period_s = np.median(periods_s[:3])
    last_period_s = np.median(periods_s[-3:])

    def seconds(index: np.ndarray) -> np.ndarray:
        inside = np.clip(index, 0, len(periods_s))
        beyond_s = (index - inside) * np.where(index < 0, first_period_s, last_period_s)
        return np.interp(inside, numbers, beats.time_s) + beyond_s

    numbers = np.arange(len(beats), dtype=float)
    downbeats = np.flatnonzero(beats.place == 1)
    first_downbeat = int(downbeats[0] if len(downbeats) else min(1 - beats.place[0], 0))

    def metre_from(index: int) -> Metre:
        """An upbeat is in the metre of the first full bar."""
        return _metre_at(metres, float(seconds(np.array(max(index, first_downbeat, 0) + 0.5))))

    earliest = min((start_s - beats.time_s[0]) / first_period_s, 0) - _SPARE_BEATS
    latest = len(periods_s) + max((end_s - beats.time_s[-1]) / last_period_s, 0) + _SPARE_BEATS
    count = beats_in_bar(metre_from(first_downbeat)[0])
    index = first_downbeat - count * int(np.ceil((first_downbeat - earliest) / count))

    bars = []
    indices: list[float] = []
    while index < latest:
        metre = metre_from(index)
        count = beats_in_bar(metre[0])
        following = downbeats[downbeats.searchsorted(index, side="right") :][:1] - index
        if len(following) and following[0] < 2 * count:
            metre = (int(following[0]) * metre[0] // count, metre[1])
            count = int(following[0])
        bars.append(metre)
        written = beats_in_bar(metre[0])  # a bar with one beat of 6/8 is written as three of 3/8
        indices.extend(np.linspace(index, index + count, written, endpoint=False))
        index += count
    return Timeline(seconds(np.array([*indices, index])), np.arange(len(indices) + 1.0), bars)


def _free_time(onsets_s: np.ndarray, end_s: float, metre: Metre) -> Timeline:
    """Each note gets the plain value nearest to its time, and the one before waits until that value may begin."""
    onsets_s = onsets_s[np.diff(onsets_s, prepend=-np.inf) > _TOGETHER_S]
    gaps_s = np.diff(onsets_s, append=max(end_s, onsets_s[-1] + 0.25))
    usual_s = np.median(gaps_s)
    period_s = usual_s / 2 ** np.floor(np.log2(usual_s / 0.5))
    parts = 3 if beat_length(metre).numerator == 3 else 2
    values = np.array([1 / (2 * parts), 1 / parts, 1])

    count = beats_in_bar(metre[0])
    position = float(count * _SPARE_BEATS)
    positions = []
    for gap in gaps_s / period_s:
        value = values[np.abs(np.log(values / gap)).argmin()]
        positions.append(np.ceil(position / value - 1e-6) * value)
        position = positions[-1] + max(round(gap / value), 1) * value
    bars = int(position // count) + 1 + _SPARE_BEATS
    last_s = onsets_s[-1] + gaps_s[-1]
    times_s = [onsets_s[0] - positions[0] * period_s, *onsets_s, last_s, last_s + (bars * count - position) * period_s]
    return Timeline(np.array(times_s), np.array([0, *positions, position, bars * count]), [metre] * bars, is_free=True)
