"""Where each note is written: the most likely rhythm, given the habits of the piece and the player's timing.

A first search goes by the habits of most music. The second has learned from it which rhythms the part uses, and how
exactly they are played.
"""

from fractions import Fraction

import numpy as np

from amt.music.notes import Notes
from amt.notation.divisions import EIGHTHS, divisions_of
from amt.notation.habits import Habits
from amt.notation.onsets import onsets_of
from amt.notation.search import LEADING, Slots, Timing, best_states
from amt.notation.timeline import TICKS, Timeline

STRUCK = Timing(jitter_s=0.02)
SUSTAINED = Timing(jitter_s=0.04)
"""A bowed, blown or sung note has no sharp start."""

_FASTEST_S = 0.045  # for a slot
_DRIFT = 0.09  # the spread of lateness, as a share of the beat
_USUAL_MISS = 0.55  # the median, in spreads
_LOOSENESS = (0.15, 1.6)


def written_starts(
    notes: Notes, timeline: Timeline, shortest: Fraction, two_hands: bool = False, timing: Timing = STRUCK
) -> np.ndarray:
    """In ticks. The notes of a spread chord, and grace notes, get the start of the note that they lead to."""
    count_in_s = timeline.seconds_at(np.floor(timeline.beats_at(notes.onset_s[0])) - 1)
    onsets = onsets_of(notes, count_in_s)
    habits, allowed = _habits(timeline, shortest, two_hands)
    slots = _slots(onsets.time_s, timeline, habits, allowed, timing)

    def search(step_costs: np.ndarray, timing: Timing) -> tuple[np.ndarray, np.ndarray]:
        states = best_states(onsets, slots, step_costs, timing)
        return np.flatnonzero(states != LEADING), states[states != LEADING]

    placed, states = search(habits.usual_costs(), timing)
    misses = np.abs(np.diff(slots.late_s[placed, states])) / timing.spread_s(np.diff(onsets.time_s[placed]))
    # Found beats lie on onsets, so that steps from beat to beat would make any player seem exact.
    misses = misses[habits.tick[states[1:]] + habits.tick[states[:-1]] > 0]
    looseness = np.median(np.append(misses / _USUAL_MISS, np.ones(8))).clip(*_LOOSENESS)
    placed, states = search(
        habits.learned_costs(states, slots.beat[placed, states]), Timing(timing.jitter_s, looseness)
    )

    ticks = np.maximum.accumulate(slots.beat[placed, states].astype(int) * TICKS + habits.tick[states])
    if timeline.is_swung:
        ticks = _evened(ticks)
    return ticks.take(np.searchsorted(placed, onsets.of_note), mode="clip")


def _habits(timeline: Timeline, shortest: Fraction, two_hands: bool) -> tuple[Habits, np.ndarray]:
    """With `[beats, divisions]`: which of its divisions each beat may have."""
    lengths = {length: index for index, length in enumerate(dict.fromkeys(timeline.lengths))}
    offered = [divisions_of(length, shortest) for length in lengths]
    divisions = list(dict.fromkeys(one for some in offered for one in some if two_hands or not one.is_cross_rhythm))
    allowed = np.array([[one in some for one in divisions] for some in offered])
    allowed = allowed[[lengths[length] for length in timeline.lengths]]
    allowed &= np.outer(timeline.periods_s, [one.step / TICKS for one in divisions]) >= _FASTEST_S
    used = np.union1d(0, np.flatnonzero(allowed.any(axis=0)))
    return Habits([divisions[index] for index in used]), allowed[:, used]


def _slots(times_s: np.ndarray, timeline: Timeline, habits: Habits, allowed: np.ndarray, timing: Timing) -> Slots:
    is_off_beat = np.array([one is EIGHTHS for one in habits.divisions])[habits.division] & (habits.tick > 0)
    phase = np.where(is_off_beat, timeline.off_beat, habits.tick / TICKS)
    position = timeline.beats_at(times_s)
    beat = np.rint(position[:, None] - phase).astype(np.int32).clip(0, len(allowed) - 1)
    late_s = (times_s[:, None] - timeline.seconds_at(beat + phase)).astype(np.float32)
    period_s = timeline.periods_s.take(position.astype(int), mode="clip").astype(np.float32)
    cost = 2.5 * np.log1p(np.square(late_s / (timing.jitter_s + _DRIFT * period_s[:, None])) / 4)  # Student's t
    cost[~allowed[beat, habits.division] & (habits.tick > 0)] = np.inf
    return Slots(beat, late_s, cost)


def _evened(ticks: np.ndarray) -> np.ndarray:
    """In swing, a beat whose only off-beat note is on its last third is written as even eighths."""
    beat, tick = np.divmod(ticks, TICKS)
    is_last_third = tick == 2 * TICKS // 3
    has_others = np.isin(beat, beat[(tick > 0) & ~is_last_third])
    return np.where(is_last_third & ~has_others, beat * TICKS + TICKS // 2, ticks)
