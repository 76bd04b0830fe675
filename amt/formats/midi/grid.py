"""The tempo map and signatures that put a performance's beats on a sequencer's grid, without moving a note.

Positions are in quarter notes. A MIDI file starts on a bar line, so the silence before the music is fitted with whole
bars, at a tempo of their own. A pickup bar is the last resort, since some programs heed only the first metre.
"""

import math
from collections.abc import Callable
from functools import partial
from itertools import groupby
from operator import itemgetter
from typing import NamedTuple

import numpy as np

from amt.formats.midi.bars import TOGETHER_S, Bars
from amt.formats.midi.beats import sequencer_beats
from amt.music.events import Beats, Keys, Metres, Tempos
from amt.music.performance import Performance

_ON_TIME_S = 0.001
_SHORTEST_BEAT_S = 0.02
_SHORTEST_LEAD_IN_S = 0.05  # less silence than this is made part of the first beat
_QUICKEST_QUARTER_S = 0.2  # of a lead-in
_STRETCH = 1.5  # a lead-in's tempo may always differ by so much from the music's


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
    return _following(Bars.of(beats, own.metres), own.keys, performance.onsets_s.min(initial=np.inf))


def _has_bar_lines_at(downbeats_s: np.ndarray, grid: Grid) -> bool:
    if not len(downbeats_s):
        return True
    beats = sequencer_beats(grid.tempos, grid.metres or None, downbeats_s[-1] + 1)
    lines_s = np.append(beats.downbeats_s if beats else [], np.inf)
    return bool((lines_s[lines_s.searchsorted(downbeats_s - TOGETHER_S)] < downbeats_s + TOGETHER_S).all())


def _following(bars: Bars, keys: Keys, first_onset_s: float) -> Grid:
    times_s = bars.times_s
    positions = np.cumsum(bars.lengths) - bars.lengths
    quarter_s = np.median((np.diff(times_s) / bars.lengths[:-1])[:8])
    early = 0.0  # the sixteenths that notes before the first beat take up, at the music's tempo
    upbeat = 0.0
    steps = [bars.lengths[0]]
    if bars.downbeats:
        early = int(4 * max(times_s[0] - first_onset_s, 0) / quarter_s + 0.25) / 4
        upbeat = early + positions[bars.downbeats[0]]
        steps = [steps[0] * bars.per_bar[0], steps[0], *(value for value in (1, 0.5, 0.25) if steps[0] % value == 0)]
    silence_s = times_s[0] - early * quarter_s
    lead_in = _lead_in(silence_s, quarter_s, upbeat, steps)
    positions += lead_in + early

    tempos, seconds_at = _tempo_map(np.append([0, lead_in], positions), np.append([0, silence_s], times_s))
    changes = (next(alike) for _, alike in groupby(bars.signatures(positions).items(), key=itemgetter(1)))
    metres = Metres([(seconds_at(start), *metre) for start, metre in changes])
    moved_s = np.interp(keys.time_s, times_s, seconds_at(positions) - times_s, left=0.0)
    return Grid(tempos, metres, keys.replace(time_s=keys.time_s + moved_s))


def _lead_in(silence_s: float, quarter_s: float, upbeat: float, steps: list[float]) -> float:
    """The quarters that the silence is given. With the `upbeat` they make whole `steps`, the longest that will do.

    A length that needs no tempo of its own comes first.
    """
    if silence_s < _SHORTEST_LEAD_IN_S:
        return 0.0
    natural = silence_s / quarter_s
    choices = []
    for step in steps:
        below = (natural + upbeat) // step * step - upbeat
        neighbours = [below, below + step] if below > 0 else [below + step]
        choices += sorted(neighbours, key=lambda choice: abs(math.log(choice / natural)))
    most = max(_STRETCH * natural, silence_s / _QUICKEST_QUARTER_S)
    exact = (choice for choice in choices if abs(choice - natural) * quarter_s < _ON_TIME_S)
    sensible = (choice for choice in choices if natural / _STRETCH <= choice <= most)
    return next(exact, None) or next(sensible, choices[-1])


def _tempo_map(positions: np.ndarray, times_s: np.ndarray) -> tuple[Tempos, Callable]:
    """With what gives the time of a position.

    Each tempo is whole microseconds, as in the file, so that what is placed by that lies on the very tick.
    """
    positions, firsts = np.unique(positions, return_index=True)
    times_s = times_s[firsts]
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
