"""Where each note is written: the most likely rhythm, given the habits of the piece and the player's timing.

A player may be well off the grid, but drifts there slowly, so what counts most is the change in lateness from one note
to the next. A first search goes by the habits of most music. The second has learned from it which rhythms the piece
uses, and how exactly they are played.
"""

from dataclasses import dataclass
from fractions import Fraction

import numpy as np

from amt.music.notes import Notes
from amt.notation.divisions import EIGHTHS, divisions_of
from amt.notation.habits import Habits
from amt.notation.onsets import Onsets, onsets_of
from amt.notation.timeline import TICKS, Timeline

_BEAMS = (10, 24)  # of the two searches
_FASTEST_S = 0.045  # for a slot
_JITTER_S = 0.02
_RUBATO = 0.12  # the spread of the time between two notes, as a share of it
_DRIFT = 0.08  # the spread of lateness, as a share of the beat
_LINGERING = (0.75, 0.5)  # by which a late note's miss is scaled, within a beat and into the next
_USUAL_MISS = 0.5  # the median, in spreads
_LOOSENESS = (0.4, 1.6)
_CHORD_REACH_S = 0.07  # a spread chord's time is the mean of its notes, but no further than this from the last


@dataclass(frozen=True)
class _Slots:
    """`[onsets, states]`: the slot of each state that lies nearest to each onset."""

    beat: np.ndarray
    late_s: np.ndarray
    cost: np.ndarray


def written_starts(notes: Notes, timeline: Timeline, shortest: Fraction, staves: int = 1) -> np.ndarray:
    """In ticks. The notes of a spread chord, and grace notes, get the start of the note that they lead to."""
    onsets = onsets_of(notes)
    habits, allowed = _habits(timeline, shortest, staves)
    slots = _slots(onsets.time_s, timeline, habits, allowed)
    looseness = 1.0
    placed = states = beats = np.zeros(0, dtype=int)
    for beam in _BEAMS:
        placed, states = _search(onsets, slots, habits.costs(states, beats), looseness, beam)
        beats = slots.beat[placed, states]
        misses = np.abs(np.diff(slots.late_s[placed, states])) / _spread_s(np.diff(onsets.time_s[placed]))
        looseness = float(np.median(np.append(misses / _USUAL_MISS, np.ones(8))).clip(*_LOOSENESS))
    ticks = beats.astype(int) * TICKS + habits.tick[states]
    return ticks[np.searchsorted(placed, onsets.of_note).clip(max=len(placed) - 1)]


def _habits(timeline: Timeline, shortest: Fraction, staves: int) -> tuple[Habits, np.ndarray]:
    """With `[beats, divisions]`: which of its divisions each beat may have."""
    lengths = {length: index for index, length in enumerate(dict.fromkeys(timeline.lengths))}
    offered = [divisions_of(length, shortest) for length in lengths]
    divisions = list(dict.fromkeys(one for some in offered for one in some if staves > 1 or not one.is_cross_rhythm))
    allowed = np.array([[one in some for one in divisions] for some in offered])
    allowed = allowed[[lengths[length] for length in timeline.lengths]]
    allowed &= np.outer(timeline.periods_s, [one.step / TICKS for one in divisions]) >= _FASTEST_S
    used = np.union1d(0, np.flatnonzero(allowed.any(axis=0)))
    return Habits([divisions[index] for index in used]), allowed[:, used]


def _slots(times_s: np.ndarray, timeline: Timeline, habits: Habits, allowed: np.ndarray) -> _Slots:
    is_swung = np.array([one is EIGHTHS for one in habits.divisions])[habits.division] & (habits.tick > 0)
    phase = np.where(is_swung, timeline.off_beat, habits.tick / TICKS)
    position = timeline.beats_at(times_s)
    beat = np.rint(position[:, None] - phase).astype(np.int32).clip(0, len(allowed) - 1)
    late_s = (times_s[:, None] - timeline.seconds_at(beat + phase)).astype(np.float32)
    period_s = timeline.periods_s.take(position.astype(int), mode="clip").astype(np.float32)
    cost = 2.5 * np.log1p(np.square(late_s / (_JITTER_S + _DRIFT * period_s[:, None])) / 4)  # Student's t
    cost[~allowed[beat, habits.division] & (habits.tick > 0)] = np.inf
    return _Slots(beat, late_s, cost)


def _spread_s(gaps_s: np.ndarray) -> np.ndarray:
    return np.hypot(_JITTER_S, _RUBATO * gaps_s)


def _search(
    onsets: Onsets, slots: _Slots, step_costs: np.ndarray, looseness: float, beam: int
) -> tuple[np.ndarray, np.ndarray]:
    """The onsets that have a time of their own, and their states, by a beam search.

    A hypothesis is the last onset that it placed, with that onset's state and lateness.
    """
    count = slots.beat.shape[1]
    every_state = np.arange(count)
    parents = np.append(every_state, np.arange(beam))
    notes_so_far = np.cumsum(onsets.size)
    seconds_so_far = np.cumsum(onsets.size * onsets.time_s)
    within, onward = step_costs
    lingering = np.array(_LINGERING, dtype=np.float32)

    opening = slots.cost[0] + onward[0]
    state = np.argsort(opening)[:beam]
    totals = opening[state]
    late_s = slots.late_s[0, state]
    last = np.zeros(len(state), dtype=int)
    history = [(last, state, last)]
    for onset, time_s in enumerate(onsets.time_s[1:].tolist(), 1):
        chord_s = (seconds_so_far[onset] - seconds_so_far[last]) / (notes_so_far[onset] - notes_so_far[last])
        lead_s = np.minimum(time_s - chord_s, _CHORD_REACH_S)
        spread_s = _spread_s(time_s - onsets.time_s[last])
        beats_on = slots.beat[onset] - slots.beat[last, state][:, None]
        is_onward = beats_on > 0

        misses = slots.late_s[onset] - (late_s + lead_s).astype(np.float32)[:, None]
        misses = np.minimum(misses, misses * np.where(is_onward, lingering[1], lingering[0]))
        misses /= (1.4 * looseness * spread_s).astype(np.float32)[:, None]
        costs = 1.4 * np.log1p(misses * misses)  # Student's t, with heavy tails
        costs += np.where(is_onward, onward[state], within[state])
        costs += (totals + np.log(spread_s / _JITTER_S)).astype(np.float32)[:, None]
        costs[beats_on < 0] = np.inf
        parents[:count] = costs.argmin(axis=0)

        placing = costs[parents[:count], every_state] + slots.cost[onset]
        options = np.concatenate([placing, totals + onsets.leading_cost[onset]])
        kept = options.argsort()[:beam]
        totals = options[kept] - options[kept[0]]
        parent = parents[kept]
        is_placed = kept < count
        last = np.where(is_placed, onset, last[parent])
        state = np.where(is_placed, kept, state[parent])
        late_s = np.where(is_placed, slots.late_s[onset, state] - lead_s[parent], late_s[parent])
        history.append((last, state, parent))
    return _traced_back(history)


def _traced_back(history: list[tuple[np.ndarray, np.ndarray, np.ndarray]]) -> tuple[np.ndarray, np.ndarray]:
    path = {}
    best = 0
    for last, state, parent in reversed(history):
        path[last[best]] = state[best]
        best = parent[best]
    return np.array(list(path)[::-1]), np.array(list(path.values())[::-1])
