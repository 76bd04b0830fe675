"""How likely each rhythm is before it is heard: a Markov chain over the slots of a beat's divisions.

A state is a slot of a division. On the beat itself, the division is the last one that was used, so that a passage
tends to stay in it. Costs are negative log chances. They start from what most music does, and adapt to the piece.
"""

from collections.abc import Sequence
from functools import cache

import numpy as np

from amt.notation.divisions import Division
from amt.notation.timeline import TICKS

# The weight of a note that passes over some slots, where one that goes on to the next has 1.
_PLAIN = 0.3
_SYNCOPATED = 0.06  # it passes over a stronger slot than its own, or needs a tie
_GAP_IN_RUN = 0.02  # for each slot of five or seven, or of a cross rhythm
_GAP_IN_TUPLET = 0.25  # times any of those
_ONE_HEAD = (2, 3, 4, 6, 7, 8, 12, 14, 16)  # the numbers of slots that need no tie

_UNDIVIDED = 0.3  # the chance that a note on the beat is the beat's only one
_SILENT_BEAT = 0.2  # that a beat's first note comes after the beat
_SAME_DIVISION = 0.7
_RARE = 0.005  # a division with this share is kept half as often as that
_TRUST_IN_SHARES = 12.0  # as a number of beats of the piece
_TRUST_IN_STEPS = 30.0  # as a number of notes in one state


class Habits:
    def __init__(self, divisions: Sequence[Division]) -> None:
        self.divisions = divisions
        self.division = np.repeat(np.arange(len(divisions)), [len(one.levels) for one in divisions])
        """Of each state."""
        self.tick = np.array([tick for one in divisions for tick in one.levels])
        self._steps = np.zeros((len(self.tick), len(self.tick)))
        self._ends = np.zeros(len(self.tick))
        for index, division in enumerate(divisions):
            own = np.flatnonzero(self.division == index)
            self._steps[np.ix_(own, own)] = _steps(division)[:, :-1]
            self._ends[own] = _steps(division)[:, -1]

    def usual_costs(self) -> np.ndarray:
        """`[2, from, to]`: of a step within a beat, and into a later one."""
        return self.learned_costs(np.zeros(0, dtype=int), np.zeros(0, dtype=int))

    def learned_costs(self, states: np.ndarray, beats: np.ndarray) -> np.ndarray:
        """The same, in a piece that took this path."""
        off_beat = self.tick[states] > 0
        divided = states[off_beat][np.diff(beats[off_beat], prepend=-1) > 0]
        used = _beyond_one(np.bincount(self.division[divided], minlength=len(self.divisions)))
        shares = used + _TRUST_IN_SHARES * np.exp([-one.rarity for one in self.divisions])
        chances = self._chances(shares / shares.sum())

        seen = np.zeros_like(chances)
        np.add.at(seen, (np.diff(beats).clip(0, 1), states[:-1], states[1:]), 1)
        counts = _TRUST_IN_STEPS * chances + _beyond_one(seen)
        with np.errstate(divide="ignore"):
            return -np.log(counts / counts.sum(axis=(0, 2), keepdims=True)).astype(np.float32)

    def _chances(self, shares: np.ndarray) -> np.ndarray:
        on_beat = self.tick == 0
        same = self.division[:, None] == self.division
        staying = (_SAME_DIVISION * shares / (shares + _RARE))[self.division, None]
        change = staying * same + (1 - staying) * shares[self.division]
        entering = change * self._steps[on_beat].sum(axis=0)
        within = np.where(on_beat[:, None], (1 - _UNDIVIDED) * entering, self._steps)
        arriving = np.where(on_beat, (1 - _SILENT_BEAT) * same, _SILENT_BEAT * entering)
        return np.stack([within, np.where(on_beat, _UNDIVIDED, self._ends)[:, None] * arriving])


def _beyond_one(counts: np.ndarray) -> np.ndarray:
    """What was seen once may be a mistake, which must not vouch for itself."""
    return np.maximum(counts - 1, 0)


@cache
def _steps(division: Division) -> np.ndarray:
    """The chances of going from each slot to each other and, in a last column, of leaving the beat."""
    levels = [*division.levels.values(), 0]
    parts = TICKS // division.step
    is_run = division.is_cross_rhythm or parts % 5 == 0 or parts % 7 == 0
    weights = np.eye(len(levels) - 1, len(levels), 1)
    for start, end in zip(*np.triu_indices(len(levels), 2), strict=True):
        passed = levels[start + 1 : end]
        is_plain = min(passed) >= levels[start] and end - start in _ONE_HEAD
        weight = _GAP_IN_RUN ** len(passed) if is_run else _PLAIN if is_plain else _SYNCOPATED
        weights[start, end] = weight * (_GAP_IN_TUPLET if division.is_tuplet else 1)
    weights[0, -1] = len(levels) == 2
    return weights / weights.sum(axis=1, keepdims=True)
