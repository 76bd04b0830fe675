"""Notes that are struck together, and how likely each such onset is to have no written time of its own."""

from dataclasses import dataclass

import numpy as np

from amt.music.notes import Notes

TOGETHER_S = 0.03

# Costs are negative log chances. This is the cost of being an early part of the next chord ...
_CHORD = 2.9
_CHORD_A_SECOND = 18.0
_CHORD_BY_STEP = 2.5
_CHORD_ACROSS_HANDS = -1.7
_CHORD_HELD = -0.8
# ... and this of being its grace note.
_GRACE = 4.5
_GRACE_A_SECOND = 25.0
_GRACE_BY_LEAP = 2.0
_REPEAT = 6.0
_FASTEST_REPEAT_S = 0.07  # anything faster is one note that was heard twice


@dataclass(frozen=True)
class Onsets:
    of_note: np.ndarray
    time_s: np.ndarray
    size: np.ndarray
    leading_cost: np.ndarray
    """Of being written at the next onset's time."""


def onsets_of(notes: Notes, count_in_s: np.ndarray) -> Onsets:
    """The first is no note's. It is a beat before the music, so that the first note is judged like any other."""
    is_first = np.diff(notes.onset_s, prepend=-np.inf) > TOGETHER_S
    since_s = notes.onset_s - notes.onset_s[is_first][np.cumsum(is_first) - 1]
    is_first |= np.diff(since_s // (3 * TOGETHER_S), prepend=0) > 0  # a glissando is no chord
    of_note = np.cumsum(is_first) - 1
    size = np.bincount(of_note)
    time_s = np.bincount(of_note, notes.onset_s) / size
    costs = _leading_costs(notes, of_note, time_s)
    return Onsets(of_note + 1, np.append(count_in_s, time_s), np.append(1, size), np.append(np.inf, costs))


def _leading_costs(notes: Notes, of_note: np.ndarray, time_s: np.ndarray) -> np.ndarray:
    """A gap inside a chord is short, also beside the gaps around it, and the earlier keys stay down."""
    first = np.flatnonzero(np.diff(of_note, prepend=-1))
    gap_s = np.diff(time_s, append=time_s[-1] + 1).clip(min=1e-3)
    around_s = np.pad(gap_s, 1, constant_values=1)
    narrowness = np.log(gap_s / np.maximum(around_s[:-2], around_s[2:])).clip(-2, 0)
    held = np.log(((np.minimum.reduceat(notes.release_s, first) - time_s) / gap_s).clip(1, 20))

    keys = notes.key.clip(0, 127) + 12
    struck = np.zeros((len(time_s) + 1, 128 + 24), dtype=bool)
    struck[of_note, keys] = True
    intervals = np.arange(-12, 13, dtype=np.int8)
    to_next = np.where(struck[of_note[:, None] + 1, keys[:, None] + intervals], np.abs(intervals), 13)
    leap = np.minimum.reduceat(to_next.min(axis=1), first)

    as_chord = _CHORD + _CHORD_A_SECOND * gap_s + narrowness + _CHORD_HELD * held
    as_chord += _CHORD_BY_STEP * (leap <= 2) + _CHORD_ACROSS_HANDS * (leap > 12)
    as_grace = _GRACE + _GRACE_A_SECOND * gap_s + _GRACE_BY_LEAP * (leap > 2)
    return np.minimum(as_chord, as_grace) + _REPEAT * ((leap == 0) & (gap_s > _FASTEST_REPEAT_S))
