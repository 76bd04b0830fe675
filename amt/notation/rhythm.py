"""Where each note is written: the most likely rhythm, given the habits of the piece and the player's timing.

A player may be well off the grid, but drifts there slowly, so what counts most is the change in lateness from one note
to the next. A first search goes by the habits of most music. The second has learned from it which rhythms the piece
uses, and how exactly they are played.
"""

from dataclasses import dataclass
from fractions import Fraction

import numpy as np

from amt.music.notes import Notes
from amt.notation.divisions import Division, divisions_of
from amt.notation.habits import Habits
from amt.notation.timeline import TICKS, Timeline

_BEAM = 16
_PASSES = 2
_TOGETHER_S = 0.03
_FASTEST_S = 0.04  # for a slot
_JITTER_S = 0.02
_RUBATO = 0.1  # the spread of the time between two notes, as a share of it
_DRIFT = 0.08  # the spread of lateness, as a share of the beat
_DRIFT_WEIGHT = 1.0
_MEMORY = 1.0
_TAILS = 2.5
_USUAL_MISS = 0.6
_SPREAD = (0.5, 25.0)
_GRACE = (3.0, 25.0)
_LEAP_GRACE = 2.0
_LOOSE = (0.4, 1.6)


@dataclass(frozen=True)
class _Slots:
    """`[onsets, states]`: the slot of each state that lies nearest to each onset."""

    beat: np.ndarray
    late_s: np.ndarray
    cost: np.ndarray


def written_starts(notes: Notes, timeline: Timeline, shortest: Fraction, staves: int = 1) -> np.ndarray:
    """In ticks. The notes of a spread chord, and grace notes, get the start of the note that they lead to."""
    is_first = np.diff(notes.onset_s, prepend=-np.inf) > _TOGETHER_S
    is_first |= _is_overdue(notes.onset_s, is_first)
    onset = np.cumsum(is_first) - 1
    times_s = np.bincount(onset, notes.onset_s) / np.bincount(onset)
    leading_costs = _leading_costs(notes, onset, times_s)

    choices = {length: divisions_of(length, shortest) for length in dict.fromkeys(timeline.lengths)}
    usable = dict.fromkeys(one for listed in choices.values() for one in listed)
    habits = Habits([one for one in usable if staves > 1 or not one.is_cross_rhythm])
    slots = _slots(times_s, timeline, habits, choices)

    looseness = 1.0
    placed = states = beats = np.zeros(0, dtype=int)
    for _ in range(_PASSES):
        placed, states = _search(times_s, slots, habits.costs(states, beats), leading_costs, looseness)
        beats = slots.beat[placed, states]
        misses = np.abs(np.diff(slots.late_s[placed, states])) / _spread_s(np.diff(times_s[placed]))
        looseness = float(np.clip(np.median([*misses, *[_USUAL_MISS] * 8]) / _USUAL_MISS, *_LOOSE))
    ticks = beats.astype(int) * TICKS + habits.tick[states]
    return ticks[np.searchsorted(placed, onset).clip(max=len(placed) - 1)]


def _is_overdue(onsets_s: np.ndarray, is_first: np.ndarray) -> np.ndarray:
    """Breaks up a chain of close notes, such as a glissando."""
    since_s = onsets_s - onsets_s[is_first][np.cumsum(is_first) - 1]
    return np.diff(since_s // (3 * _TOGETHER_S), prepend=0) > 0


def _leading_costs(notes: Notes, onset: np.ndarray, times_s: np.ndarray) -> np.ndarray:
    """For each onset, the cost of having no time of its own: as a part of the next chord, or as its grace note."""
    first = np.flatnonzero(np.diff(onset, prepend=-1))
    gaps_s = np.diff(times_s, append=times_s[-1] + 1)
    held_on_s = notes.release_s - (times_s + gaps_s)[onset]
    is_held = np.minimum.reduceat(held_on_s, first) > 0.03 + 0.3 * gaps_s

    sounded = np.zeros((len(times_s) + 1, 132), dtype=bool)
    keys = notes.key.clip(0, 127) + 2
    sounded[onset, keys] = True
    is_step = np.logical_or.reduceat(sounded[onset[:, None] + 1, keys[:, None] + [-2, -1, 1, 2]].any(axis=1), first)
    is_repeat = np.logical_or.reduceat(sounded[onset + 1, keys], first)

    as_chord = _SPREAD[0] + _SPREAD[1] * gaps_s + 2.0 * is_step + 2.0 * ~is_held
    as_grace = _GRACE[0] + _GRACE[1] * gaps_s + _LEAP_GRACE * ~is_step
    return np.minimum(as_chord, as_grace) + 6.0 * is_repeat


def _slots(
    times_s: np.ndarray, timeline: Timeline, habits: Habits, choices: dict[Fraction, tuple[Division, ...]]
) -> _Slots:
    phase = habits.tick / TICKS
    position = timeline.beats_at(times_s)
    beat = np.rint(position[:, None] - phase).astype(np.int32).clip(0, len(timeline.lengths) - 1)
    late_s = (times_s[:, None] - timeline.seconds_at(beat + phase)).astype(np.float32)

    offered = {length: [one in listed for one in habits.divisions] for length, listed in choices.items()}
    allowed = np.array([offered[length] for length in timeline.lengths])
    allowed &= timeline.periods_s[:, None] * [one.step / TICKS for one in habits.divisions] >= _FASTEST_S
    drift_s = _JITTER_S + _DRIFT * timeline.periods_s[position.astype(int).clip(max=len(allowed) - 1), None]
    cost = _DRIFT_WEIGHT * _surprise(late_s / drift_s)
    cost[~allowed[beat, habits.division] & (habits.tick > 0)] = np.inf
    return _Slots(beat, late_s, cost.astype(np.float32))


def _spread_s(gaps_s: np.ndarray) -> np.ndarray:
    return np.hypot(_JITTER_S, _RUBATO * gaps_s)


def _surprise(misses: np.ndarray) -> np.ndarray:
    """Of misses in standard deviations, by Student's t with four degrees of freedom."""
    return _TAILS * np.log1p(misses * misses / (2 * _TAILS - 1))


def _search(
    times_s: np.ndarray, slots: _Slots, step_costs: np.ndarray, leading_costs: np.ndarray, looseness: float
) -> tuple[np.ndarray, np.ndarray]:
    """The onsets that have a time of their own, and their states, by a beam search.

    A hypothesis is the last onset that it placed and that onset's state.
    """
    count = slots.beat.shape[1]
    every_state = np.arange(count)
    opening = slots.cost[0] + step_costs[1, 0]
    state = np.argsort(opening)[:_BEAM]
    totals = opening[state]
    last = np.zeros(len(state), dtype=int)
    history = [(last, state, last)]
    for onset in range(1, len(times_s)):
        beats_on = slots.beat[onset] - slots.beat[last, state][:, None]
        spread_s = (looseness * _spread_s(times_s[onset] - times_s[last])).astype(np.float32)
        costs = _surprise((slots.late_s[onset] - _MEMORY * slots.late_s[last, state][:, None]) / spread_s[:, None])
        costs += np.where(beats_on > 0, step_costs[1, state], step_costs[0, state])
        costs += (totals + np.log(spread_s / _JITTER_S))[:, None]
        costs[beats_on < 0] = np.inf
        parent = costs.argmin(axis=0)

        options = np.concatenate([costs[parent, every_state] + slots.cost[onset], totals + leading_costs[onset]])
        kept = options.argsort()[:_BEAM]
        totals = (options[kept] - options[kept[0]]).astype(np.float32)
        parent = np.concatenate([parent, np.arange(len(state))])[kept]
        is_placed = kept < count
        last = np.where(is_placed, onset, last[parent])
        state = np.where(is_placed, kept, state[parent])
        history.append((last, state, parent))

    path = {}
    best = 0
    for last, state, parent in reversed(history):
        path[last[best]] = state[best]
        best = parent[best]
    return np.array(list(path)[::-1]), np.array(list(path.values())[::-1])
