"""The tempo map and signatures that put a performance's beats on a sequencer's grid, without moving a note.

Positions are in quarter notes. A MIDI file starts on a bar line, so the time before the first beat is fitted with whole
bars or a pickup bar, at a tempo near the music's.
"""

import math
from collections.abc import Callable
from functools import partial
from itertools import groupby, pairwise
from operator import itemgetter
from typing import NamedTuple

import numpy as np

from amt.formats.midi.beats import sequencer_beats
from amt.music.events import Beats, Keys, Metres, Tempos
from amt.music.performance import Performance
from amt.music.signatures import COMMON_TIME, Metre, beats_in_bar

_ON_TIME_S = 0.001
_TOGETHER_S = 0.01
_SHORTEST_BEAT_S = 0.02
_LONGEST_BEAT_S = 4.0
_MOST_BEATS_IN_A_BAR = 32
_SHORTEST_LEAD_IN_S = 0.05  # a sixteenth at 300; before an earlier first beat, that beat is lengthened
_SILENT_STRETCH = 1.5  # the most by which the lead-in's tempo should differ from the music's
_SOUNDING_STRETCH = 1.15


class Grid(NamedTuple):
    tempos: Tempos
    metres: Metres
    keys: Keys


def grid_of(performance: Performance, tempo_bpm: float | None = None) -> Grid:
    """At one fixed tempo if that is given. A tempo map of the performance's own is kept if its bar lines are right."""
    own = Grid(performance.tempos or Tempos(), performance.metres or Metres(), performance.keys or Keys())
    if tempo_bpm is not None:  # changes of metre would no longer be on bar lines
        metres = Metres([(0.0, *own.metres.longest(performance.end_s))] if own.metres else [])
        return Grid(Tempos([(0.0, tempo_bpm)]), metres, own.keys)
    beats = performance.beats or Beats()
    beats = beats.select((beats.time_s >= 0) & (np.diff(beats.time_s, prepend=-np.inf) > _SHORTEST_BEAT_S))
    if len(beats) < 2 or (own.tempos and _has_bar_lines_at(beats.downbeats_s, own)):
        return own
    return _following(beats, own.metres, own.keys, performance.onsets_s.min(initial=np.inf))


def _has_bar_lines_at(downbeats_s: np.ndarray, grid: Grid) -> bool:
    if not len(downbeats_s):
        return True
    beats = sequencer_beats(grid.tempos, grid.metres or None, downbeats_s[-1] + 1)
    lines_s = np.append(beats.downbeats_s if beats else [], np.inf)
    return bool((lines_s[lines_s.searchsorted(downbeats_s - _TOGETHER_S)] < downbeats_s + _TOGETHER_S).all())


def _following(beats: Beats, metres: Metres, keys: Keys, first_onset_s: float) -> Grid:
    numerator, denominator = _metre_at(metres, beats.time_s)
    per_bar = _beats_per_bar(beats, numerator, bool(metres))
    units = np.where(numerator % per_bar == 0, numerator // per_bar, 1) if metres else np.ones_like(per_bar)
    given = _numbers_with_pauses(beats.time_s, per_bar)
    every = np.arange(given[-1] + 1)
    source = np.searchsorted(given, every, side="right") - 1
    times_s = np.interp(every, given, beats.time_s)
    lengths = (units * 4 / denominator)[source]
    positions = np.cumsum(lengths) - lengths

    downbeats = given[beats.place == 1]
    if metres and not len(downbeats):
        downbeats = given[np.unique(np.searchsorted(beats.time_s, metres.time_s).clip(max=len(beats) - 1))]
    bar = lengths[0] * per_bar[0] if len(downbeats) else None
    upbeat = positions[downbeats[0]] if len(downbeats) else 0.0
    quarter_s = np.median((np.diff(times_s) / lengths[:-1])[:8])
    stretch = _SILENT_STRETCH if first_onset_s > times_s[0] - _SHORTEST_LEAD_IN_S else _SOUNDING_STRETCH
    positions += _lead_in(times_s[0], quarter_s, lengths[0], bar, upbeat, stretch)

    signatures: dict[float, Metre] = {}
    if bar:
        pickup = positions[downbeats[0]] % bar
        signatures[0.0] = _metre_of(pickup, denominator[0])
        signatures[pickup] = _metre_of(bar, denominator[0])
        for start, count in _bars(downbeats.tolist(), per_bar[source].tolist()):
            signatures[positions[start]] = _metre_of(count * lengths[start], denominator[source[start]])
    changes = [next(alike) for _, alike in groupby(signatures.items(), key=itemgetter(1))]

    tempos, seconds_at = _tempo_map(positions, times_s)
    moved_s = np.interp(keys.time_s, times_s, seconds_at(positions) - times_s, left=0.0)
    metres = Metres([(seconds_at(start), *metre) for start, metre in changes])
    return Grid(tempos, metres, keys.replace(time_s=keys.time_s + moved_s))


def _metre_at(metres: Metres, times_s: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Numerators and denominators. The first metre holds before its time too."""
    metres = metres or Metres([(0.0, *COMMON_TIME)])
    index = (np.searchsorted(metres.time_s, times_s + _TOGETHER_S) - 1).clip(min=0)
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


def _lead_in(first_s: float, quarter_s: float, beat: float, bar: float | None, upbeat: float, stretch: float) -> float:
    """The position of the first beat: the plainest that needs no tempo of its own, or else one within `stretch`."""
    if first_s < _SHORTEST_LEAD_IN_S:
        return 0.0
    natural = first_s / quarter_s
    steps = [bar, beat, *(value for value in (1, 0.5, 0.25) if beat % value == 0)] if bar else [beat]
    choices = [max(round((natural + upbeat) / step), upbeat // step + 1) * step - upbeat for step in steps]
    exact = (choice for choice in choices if abs(choice - natural) * quarter_s < _ON_TIME_S)
    near = (choice for choice in choices if 1 / stretch <= choice / natural <= stretch)
    return next(exact, None) or next(near, choices[-1])


def _tempo_map(positions: np.ndarray, times_s: np.ndarray) -> tuple[Tempos, Callable]:
    """With what gives the time of a position.

    Each tempo is whole microseconds, as in the file, so that what is placed by that lies on the very tick.
    """
    if positions[0]:
        positions = np.append(0.0, positions)
        times_s = np.append(0.0, times_s)
    else:
        times_s = np.append(0.0, times_s[1:])
    corners = _corners(positions.tolist(), times_s.tolist())
    reached_s = [0.0]
    quarters_us = []
    for quarters, time_s in zip(np.diff(positions[corners]).tolist(), times_s[corners[1:]].tolist(), strict=True):
        quarters_us.append(max(round((time_s - reached_s[-1]) * 1e6 / quarters), 1))
        reached_s.append(reached_s[-1] + quarters * quarters_us[-1] / 1e6)
    tempos = Tempos.from_columns(reached_s[:-1], 60e6 / np.array(quarters_us))
    return tempos, partial(np.interp, xp=positions[corners], fp=np.array(reached_s))


def _corners(positions: list[float], times_s: list[float]) -> list[int]:
    """The first and the last beat, and those between at which the tempo must change to keep all of them on time."""
    corners = [0]
    slowest = math.inf
    fastest = -math.inf
    for index in range(1, len(positions)):
        quarter_s = (times_s[index] - times_s[corners[-1]]) / (positions[index] - positions[corners[-1]])
        if not fastest <= quarter_s <= slowest:
            corners.append(index - 1)
            slowest = math.inf
            fastest = -math.inf
        quarters = positions[index] - positions[corners[-1]]
        span_s = times_s[index] - times_s[corners[-1]]
        slowest = min(slowest, (span_s + _ON_TIME_S) / quarters)
        fastest = max(fastest, (span_s - _ON_TIME_S) / quarters)
    return [*corners, len(positions) - 1]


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
