"""Tempo, fermatas, dynamics and pedal. A mark is written only for what lasts."""

from collections.abc import Callable
from fractions import Fraction
from itertools import pairwise

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from amt.music.score import VELOCITIES, Bar, Dynamic, PedalMark, TempoMark
from amt.notation.players import Player
from amt.notation.timeline import TICKS, Timeline
from amt.notation.voices import Stem
from amt.viterbi import best_path

type Clock = Callable[[int], Fraction]
"""From ticks to the score's quarters."""

_TEMPO_STEP = 0.03  # between the levels that are tried, as a logarithm
_TEMPO_CHANGE = 1.6  # the cost of a mark: 8 bars that are 20% off
_LEAST_TEMPO_CHANGE = 0.1
_FERMATA = 1.9  # times the usual beat
_FERMATA_S = 0.6
_DYNAMIC_CHANGE = 30.0  # two bars that are a level off
_FLAT_VELOCITY = 8.0  # as a standard deviation
_SHORTEST_PRESS_S = 0.35
_PEDAL_LEAD_S = 0.05


def tempo_marks(timeline: Timeline, bars: tuple[Bar, ...], first_bar: int, words: str) -> tuple[TempoMark, ...]:
    edges = timeline.downbeats[first_bar : first_bar + len(bars) + 1]
    per_minute = 60 * np.diff(edges) / np.diff(timeline.seconds_at(edges))
    pace = np.log(per_minute)
    levels = np.arange(pace.min(), pace.max() + _TEMPO_STEP, _TEMPO_STEP)
    # A pause or a ritardando makes a bar very slow, and is still no new tempo.
    misses = np.abs(pace[:, None] - levels).clip(max=_TEMPO_CHANGE / 4)
    changes = {0, *(index for index, pair in enumerate(pairwise(bars), 1) if pair[0].beat != pair[1].beat)}
    if not timeline.is_free:
        changes.update(np.flatnonzero(np.diff(_steady_levels(misses, _TEMPO_CHANGE))) + 1)
    marks: list[TempoMark] = []
    for start, stop in pairwise([*sorted(changes), len(bars)]):
        mark = TempoMark(bars[start].start, bars[start].beat, max(round(np.median(per_minute[start:stop])), 1), words)
        if not marks or _differ(marks[-1], mark):
            marks.append(mark)
        words = ""
    return tuple(marks)


def _differ(old: TempoMark, new: TempoMark) -> bool:
    return old.beat != new.beat or abs(np.log(new.per_minute / old.per_minute)) > _LEAST_TEMPO_CHANGE


def paused_beats(stems: list[Stem], timeline: Timeline) -> np.ndarray:
    """The ticks of the beats that have a fermata: they last far longer than those around, and nothing moves in them."""
    usual_s = np.median(sliding_window_view(np.pad(timeline.periods_s, 4, mode="edge"), 9), axis=1)
    is_long = (timeline.periods_s > _FERMATA * usual_s) & (timeline.periods_s > usual_s + _FERMATA_S)
    moving = [stem.start // TICKS for stem in stems if stem.start % TICKS]
    return TICKS * np.setdiff1d(np.flatnonzero(is_long & (not timeline.is_free)), moving)


def dynamics(player: Player, timeline: Timeline, clock: Clock) -> tuple[Dynamic, ...]:
    """By each bar's louder notes. There are none where the velocities are unknown, flat or middling throughout."""
    notes = player.notes[player.notes.velocity > 0]
    if not notes or notes.velocity.std() < _FLAT_VELOCITY:
        return ()
    starts = np.unique([stem.start for stem in player.stems])
    starts = starts[np.diff(timeline.bar_at(starts), prepend=-1) > 0]
    edges = notes.onset_s.searchsorted(timeline.seconds_at(starts[1:] / TICKS - 0.1))
    by_bar = np.split(notes.velocity, edges)
    marked = [start for start, own in zip(starts.tolist(), by_bar, strict=True) if len(own)]
    loudness = np.array([np.sort(own)[len(own) * 3 // 4] for own in by_bar if len(own)])
    names = [name for name in VELOCITIES if len(name) <= 2]
    levels = _steady_levels(np.abs(loudness[:, None] - [VELOCITIES[name] for name in names]), _DYNAMIC_CHANGE)
    changes = np.flatnonzero(np.diff(levels, prepend=-1))
    if len(changes) == 1 and names[levels[0]] in ("mp", "mf"):
        return ()
    return tuple(Dynamic(clock(marked[index]), names[levels[index]]) for index in changes)


def pedal_marks(player: Player, timeline: Timeline, clock: Clock) -> tuple[PedalMark, ...]:
    """A press is written at the chord that it catches, which a pianist plays a little earlier."""
    pedals = player.pedals.select(player.pedals.up_s - player.pedals.down_s > _SHORTEST_PRESS_S)
    stems = player.stems
    starts = np.unique([stem.start for stem in stems])
    stops = np.append(starts, max((stem.end for stem in stems), default=0))
    stops_s = timeline.seconds_at(stops / TICKS)
    ups = np.rint(np.interp(pedals.up_s, stops_s, np.arange(len(stops)))).astype(int)
    downs = (stops_s.searchsorted(pedals.down_s + _PEDAL_LEAD_S) - 1).clip(min=0)
    marks = []
    free_from = 0
    for down, up, down_s in zip(downs, ups, pedals.down_s, strict=True):
        is_change = down_s - stops_s[free_from] < _SHORTEST_PRESS_S
        start = free_from if is_change else max(down, free_from)
        if stops[up] - stops[start] >= TICKS or stops_s[up] - stops_s[start] > 1:
            marks.append(PedalMark(clock(int(stops[start])), clock(int(stops[up]))))
            free_from = up
    return tuple(marks)


def _steady_levels(costs: np.ndarray, change_cost: float) -> np.ndarray:
    """The cheapest level for each row of `[steps, levels]`, where every change has a cost."""
    return best_path(-costs, -change_cost * (1 - np.eye(costs.shape[1])))
