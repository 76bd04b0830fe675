"""The best path of a part's onsets through the slots of the beats.

A player may be well off the grid, but drifts there slowly, so what counts most is the change in lateness from one note
to the next. A choice depends only on the notes nearby, so overlapping stretches are searched side by side.
"""

from dataclasses import dataclass

import numpy as np

from amt.notation.onsets import Onsets

LEADING = -1
"""In place of a state, for an onset that is written at the next one's time."""

_BEAM = 12
_STRETCH = 128  # onsets
_OVERLAP = 32
_RUBATO = 0.12  # the spread of the time between two notes, as a share of it
_LINGERING = np.float32(0.75)  # scales the miss of a late note
_LINGERING_INTO_BEAT = np.float32(0.5)
_CHORD_REACH_S = 0.07  # a spread chord's time is the mean of its notes, but no further than this from the last


@dataclass(frozen=True)
class Slots:
    """`[onsets, states]`: the slot of each state that lies nearest to each onset."""

    beat: np.ndarray
    late_s: np.ndarray
    cost: np.ndarray


@dataclass(frozen=True)
class Timing:
    jitter_s: float
    looseness: float = 1.0

    def spread_s(self, gaps_s: np.ndarray) -> np.ndarray:
        """Of the time between two notes."""
        return self.looseness * np.hypot(self.jitter_s, _RUBATO * gaps_s)


def best_states(onsets: Onsets, slots: Slots, step_costs: np.ndarray, timing: Timing) -> np.ndarray:
    count = len(onsets.time_s)
    length = min(count, _STRETCH)
    stretches = 1 + int(np.ceil((count - length) / (_STRETCH - _OVERLAP)))
    firsts = np.linspace(0, count - length, stretches).round().astype(int)
    states = _beam_search(firsts[:, None], length, onsets, slots, step_costs, timing)
    owner = np.searchsorted((firsts[:-1] + firsts[1:] + length) / 2, np.arange(count))
    return states[owner, np.arange(count) - firsts[owner]]


def _beam_search(
    first: np.ndarray, length: int, onsets: Onsets, slots: Slots, step_costs: np.ndarray, timing: Timing
) -> np.ndarray:
    """`[stretches, length]`. A hypothesis is the last onset that it placed, with that onset's state and lateness."""
    count = slots.beat.shape[1]
    stretch = np.arange(len(first))[:, None]
    notes_so_far = np.cumsum(onsets.size)
    seconds_so_far = np.cumsum(onsets.size * onsets.time_s)
    within, onward = step_costs

    opening = slots.cost[first[:, 0]] + onward[0]
    state = opening.argsort()[:, :_BEAM]
    totals = opening[stretch, state]
    late_s = slots.late_s[first, state]
    last = np.broadcast_to(first, state.shape)
    history = [(state, np.zeros_like(state))]
    for step in range(1, length):
        onset = first + step
        chord_s = (seconds_so_far[onset] - seconds_so_far[last]) / (notes_so_far[onset] - notes_so_far[last])
        lead_s = np.minimum(onsets.time_s[onset] - chord_s, _CHORD_REACH_S).astype(np.float32)
        spread_s = timing.spread_s(onsets.time_s[onset] - onsets.time_s[last]).astype(np.float32)

        beats_on = slots.beat[onset] - slots.beat[last, state][..., None]  # [stretches, hypotheses, states]
        is_onward = beats_on > 0
        misses = (slots.late_s[onset] - (late_s + lead_s)[..., None]) / spread_s[..., None]
        misses = np.minimum(misses, misses * np.where(is_onward, _LINGERING_INTO_BEAT, _LINGERING))
        costs = 1.4 * np.log1p(misses * misses / 1.8)  # Student's t, with heavy tails
        costs += np.where(is_onward, onward[state], within[state])
        costs += (totals + np.log(spread_s / np.float32(timing.looseness * timing.jitter_s)))[..., None]
        np.putmask(costs, beats_on < 0, np.inf)

        placing = costs.min(axis=1) + slots.cost[onset[:, 0]]
        options = np.hstack([placing, totals + onsets.leading_cost[onset]], dtype=np.float32)
        kept = options.argsort()[:, :_BEAM]
        totals = options[stretch, kept]
        is_placed = kept < count
        parent = np.where(is_placed, costs[stretch, :, kept % count].argmin(axis=2), kept - count)
        last = np.where(is_placed, onset, last[stretch, parent])
        state = np.where(is_placed, kept, state[stretch, parent])
        late_s = np.where(is_placed, slots.late_s[onset, state] - lead_s[stretch, parent], late_s[stretch, parent])
        history.append((np.where(is_placed, state, LEADING), parent))

    best = np.zeros_like(stretch)
    path = []
    for state, parent in reversed(history):
        path.append(state[stretch, best])
        best = parent[stretch, best]
    return np.hstack(path[::-1])
