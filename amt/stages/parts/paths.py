"""Each player's path through the notes: one note at a time, and by small steps rather than leaps."""

from collections.abc import Sequence

import numpy as np

from amt.music.notes import Notes
from amt.stages.parts.line_up import Player

NOBODY = -1
TOGETHER_S = 0.04
"""Notes that begin within this time are a chord."""

_BEAM = 24
_RINGING_S = 0.06  # by which a note may outlast the next one's onset at no cost
_OVERLAP = {"line": 6.0, "double stops": 3.5}  # the cost of two notes wholly at once, as a log chance
_LEAP = 0.12  # for each semitone
_LONGEST_LEAP = 14
_MEMORY_S = 1.5  # after a rest of this length, a leap costs a third
_HOPELESS = 6.0


def best_paths(notes: Notes, scores: np.ndarray, otherwise: np.ndarray, players: Sequence[Player]) -> np.ndarray:
    """Each note's player, among those of lines, or `NOBODY`, whose score is `otherwise`.

    A beam search over the notes in order. A hypothesis is each player's latest note, and of equal ones the best stays.
    """
    count = len(players)
    onset_s, offset_s, pitch = (np.append(column, -1e3) for column in (notes.onset_s, notes.offset_s, notes.pitch))
    overlap_costs = np.array([_OVERLAP[player.timbre.plays] for player in players])
    chord_costs = np.array([np.inf if player.timbre.plays == "line" else 0 for player in players])
    salt = np.random.default_rng(0).integers(1 << 40, size=count)
    latest = np.full((1, count), -1)
    totals = np.zeros(1)
    contested = np.flatnonzero(scores.max(axis=1, initial=-np.inf) > otherwise - _HOPELESS)
    steps = np.zeros((len(contested), _BEAM), dtype=np.int16)
    for step, note in enumerate(contested):
        late_s = offset_s[latest] - onset_s[note]
        shorter_s = np.minimum(offset_s[latest] - onset_s[latest], offset_s[note] - onset_s[note])
        costs = overlap_costs * ((late_s - _RINGING_S) / (shorter_s + 0.02)).clip(0, 1)
        costs += np.where(onset_s[note] - onset_s[latest] < TOGETHER_S, chord_costs, 0)
        leaps = np.minimum(np.abs(pitch[latest] - pitch[note]), _LONGEST_LEAP)
        costs += _LEAP * (leaps - 3) * np.exp(np.minimum(late_s, 0) / _MEMORY_S)

        options = (
            totals[:, None] + np.column_stack([scores[note] - costs, np.full(len(totals), otherwise[note])])
        ).ravel()
        best = np.argsort(-options)[: 3 * _BEAM]
        parents, takers = np.divmod(best, count + 1)
        states = np.where(takers[:, None] == np.arange(count), note, latest[parents])
        kept = np.sort(np.unique(states @ salt, return_index=True)[1])[:_BEAM]
        latest = states[kept]
        totals = options[best[kept]]
        steps[step, : len(kept)] = best[kept]

    chosen = np.full(len(notes), NOBODY)
    hypothesis = 0
    for step in reversed(range(len(contested))):
        hypothesis, taker = divmod(int(steps[step, hypothesis]), count + 1)
        chosen[contested[step]] = taker if taker < count else NOBODY
    return chosen


def busy_share(notes: Notes, own: np.ndarray) -> np.ndarray:
    """For each note, the share of its time in which the notes of the mask `own` sound; 1 if it begins with one."""
    onset_s = notes.onset_s[own]
    if not len(onset_s):
        return np.zeros(len(notes))
    until_s = np.minimum(np.maximum.accumulate(notes.offset_s[own]), np.append(onset_s[1:], np.inf))
    edges_s = np.column_stack([onset_s, until_s]).ravel()
    played_s = np.append(0, np.repeat(np.cumsum(until_s - onset_s), 2)[:-1])
    common_s = np.interp(notes.offset_s, edges_s, played_s) - np.interp(notes.onset_s, edges_s, played_s)
    together = onset_s.searchsorted(notes.onset_s - TOGETHER_S) < onset_s.searchsorted(notes.onset_s + TOGETHER_S)
    return np.where(together, 1.0, common_s / notes.duration_s.clip(min=1e-3))
