"""Beats from a MIDI file's tempo map and metres, and the reverse.

A beat is the metre's unit, or three of them in compound time: 6/8 has two beats.
"""

import math
from itertools import pairwise

import numpy as np

from amt.formats.midi.clock import DEFAULT_QUARTER_US, Clock
from amt.music.events import Beats, Metres, Tempos

_MAX_BEATS = 1_000_000
_LEAST_FIT = 0.3
_MOST_MISFIT = -0.05
_AT_THE_START_S = 0.01
_LONGEST_BEAT_S = 4.0
_MOST_BEATS_IN_A_BAR = 32
_COMMON_TIME = (4, 4)

Metre = tuple[int, int]


def read_beats(clock: Clock, metres: Metres | None, onsets_s: np.ndarray, end_s: float) -> Beats | None:
    """The file's grid up to `end_s`, if that is the music's.

    It is not if it is the default of 4/4 at 120, or if the notes take no notice of it, as when someone has played
    into a sequencer without a click. Places in the bar are known only if the file states a metre other than 1/4.
    """
    signatures = {0: _COMMON_TIME}
    if metres:
        rows = zip(metres.numerator.tolist(), metres.denominator.tolist(), strict=True)
        signatures |= dict(zip(clock.ticks(metres.time_s).tolist(), rows, strict=True))
    if clock.quarter_us.tolist() == [DEFAULT_QUARTER_US] and set(signatures.values()) == {_COMMON_TIME}:
        return None
    bar_lines = _from_the_upbeats_bar(signatures, clock.ticks_per_quarter)
    if not _fit_the_grid(clock.ticks(onsets_s), bar_lines, clock.ticks_per_quarter):
        return None
    end = int(clock.ticks(end_s))
    ticks: list[float] = []
    places: list[int] = []
    for start, stop in pairwise([*bar_lines, end]):
        numerator, denominator = bar_lines[start]
        units = _units_per_beat(numerator)
        beat_ticks = clock.ticks_per_quarter * 4 * units / denominator
        count = max(math.ceil((min(stop, end) - start) / beat_ticks), 0)
        if len(ticks) + count > _MAX_BEATS:
            return None
        ticks += (start + np.arange(count) * beat_ticks).tolist()
        places += (np.arange(count) % (numerator // units) + 1).tolist()
    has_bars = metres is not None and metres.numerator.max() > 1
    unheard = np.searchsorted(ticks, 0)
    return Beats.from_columns(clock.seconds(np.array(ticks[unheard:])), places[unheard:] if has_bars else 0)


def _from_the_upbeats_bar(signatures: dict[int, Metre], ticks_per_quarter: float) -> dict[int, Metre]:
    """Files hold an upbeat as one short bar with a metre of its own. It is the end of a bar that began before them."""
    if len(signatures) < 2:
        return signatures
    (_, first), (change, second), *later = signatures.items()
    first_ticks, second_ticks = (round(4 * ticks_per_quarter * top / bottom) for top, bottom in (first, second))
    if change > first_ticks or change >= second_ticks:
        return signatures
    return dict([(change - second_ticks, second), *later])


def _fit_the_grid(onset_ticks: np.ndarray, signatures: dict[int, Metre], ticks_per_quarter: float) -> bool:
    """Whether onsets gather at the quarters or one of their usual divisions, and do not shun quarters or eighths.

    The second rules out a grid that has the right tempo but lies a sixteenth or an eighth beside the music. In a
    metre of eighths, such as 6/8, quarters mean nothing.
    """
    if not len(onset_ticks):
        return False
    starts = np.array(list(signatures))
    metre = (np.searchsorted(starts, onset_ticks, side="right") - 1).clip(min=0)
    quarters = (onset_ticks - starts[metre]) / ticks_per_quarter
    has_quarters = np.array([denominator <= 4 for _, denominator in signatures.values()])[metre]
    fit = {division: np.cos(2 * np.pi * division * quarters).mean() for division in (2, 3, 4)}
    fit[1] = (np.cos(2 * np.pi * quarters) * has_quarters).mean()
    return bool(max(fit.values()) >= _LEAST_FIT and min(fit[1], fit[2]) >= _MOST_MISFIT)


def _units_per_beat(numerator: int) -> int:
    return 3 if numerator > 3 and numerator % 3 == 0 else 1


def grid_of(beats: Beats, metres: Metres | None) -> tuple[Tempos, Metres | None]:
    """The tempo map and metres that put each of two or more beats on the grid, and each downbeat on a bar line."""
    numerator, denominator = _metre_at(metres, beats.time_s)
    per_bar = _beats_per_bar(beats, numerator, metres is not None)
    units = np.where(numerator % per_bar == 0, numerator // per_bar, 1) if metres else np.ones_like(per_bar)
    times_s, source, first = _without_gaps(beats, per_bar)

    quarters = (units * 4 / denominator)[source]
    tempos = Tempos.from_columns(times_s[:-1], 60 * quarters[:-1] / np.diff(times_s))
    downbeats = first[beats.place == 1]
    if not len(downbeats):
        if not metres:
            return tempos, None
        downbeats = first[np.unique(np.searchsorted(beats.time_s, metres.time_s).clip(max=len(beats) - 1))]
    bars = _bars(downbeats.tolist(), per_bar[source].tolist())
    rows = [(times_s[start], length * units[source[start]], denominator[source[start]]) for start, length in bars]
    changes = [row for row, before in zip(rows, [(), *rows], strict=False) if row[1:] != before[1:]]
    return tempos, Metres(changes)


def _metre_at(metres: Metres | None, times_s: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Numerators and denominators. The first metre holds before its time too."""
    metres = metres or Metres([(0.0, *_COMMON_TIME)])
    index = (np.searchsorted(metres.time_s, times_s + _AT_THE_START_S) - 1).clip(min=0)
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
            usual = value // _units_per_beat(value)
        else:
            usual = max(value, beats.place.max())
        per_bar[numerator == value] = usual
    return per_bar


def _without_gaps(beats: Beats, per_bar: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Beats from time 0, with more before the first one and whole bars of them in long pauses.

    Returns their times, the given beat whose metre each has, and where the given ones lie among them.
    """
    gaps_s = np.diff(beats.time_s)
    period_s = min(float(np.median(gaps_s[:8])), _LONGEST_BEAT_S)
    added_bars = np.ceil((gaps_s / _LONGEST_BEAT_S - 1) / per_bar[:-1]).clip(min=0).astype(int)
    lead_in = _lead_in(beats.time_s[0], period_s, beats.place[0], per_bar[0])
    first = lead_in + np.append(0, np.cumsum(1 + added_bars * per_bar[:-1]))
    every = np.arange(first[-1] + 1)
    times_s = np.interp(every, np.append(0, first), np.append(0.0, beats.time_s))
    times_s[0] = 0.0
    return times_s, (np.searchsorted(first, every, side="right") - 1).clip(min=0), first


def _lead_in(first_s: float, period_s: float, place: int, per_bar: int) -> int:
    """How many beats come before the first: enough to fill its bar, unless they would have to be rushed."""
    if first_s < _AT_THE_START_S:
        return 0
    natural = first_s / period_s
    in_its_bar = max(place - 1, 0)
    filling = in_its_bar + per_bar * max(round((natural - in_its_bar) / per_bar), 0) or per_bar
    return filling if natural / 3 <= filling <= 4 * natural else max(round(natural), 1)


def _bars(downbeats: list[int], per_bar: list[int]) -> list[tuple[int, int]]:
    """Each bar's first beat and its count of beats. A stretch of twice the usual count or more is several bars."""
    bars = []
    if upbeats := downbeats[0] % per_bar[0]:
        bars.append((0, upbeats))
    if downbeats[0] > upbeats:
        bars.append((upbeats, per_bar[0]))
    for start, stop in pairwise(downbeats):
        usual = per_bar[start]
        while stop - start >= 2 * usual:
            bars.append((start, usual))
            start += usual
        bars.append((start, stop - start))
    return [*bars, (downbeats[-1], per_bar[downbeats[-1]])]
