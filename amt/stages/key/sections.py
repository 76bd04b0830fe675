"""Where the key signature changes: at the bar lines where that saves enough accidentals, as an engraver decides it.

A remote key saves many, and so earns its signature sooner than the dominant does.
"""

import numpy as np

from amt.music.notes import Notes
from amt.viterbi import best_path

_ACCIDENTAL = np.array([0, 1, 0, 1, 0, 0, 1, 0, 0.3, 0, 1, 0])  # by degree; the minor's leading note is expected
_ACCIDENTALS = np.array([np.roll(_ACCIDENTAL, tonic) for tonic in range(12)])
_CHANGE_S = 6.0  # what a change costs, in seconds of nothing but accidentals
_CHANGE_AFTER_A_PAUSE_S = 1.0
_PAUSE_S = 3.0
_LONGEST_BAR_S = 4.0
_EARLY_S = 0.07  # a note that is played so long before a bar line belongs to that bar
_SHORTEST_SECTION_S = 15.0


def section_starts_s(notes: Notes, downbeats_s: np.ndarray) -> list[float]:
    """The first is 0. Where no bars are known, a section starts with a note."""
    if not len(downbeats_s):
        downbeats_s = notes.onset_s[np.diff(notes.onset_s // (_LONGEST_BAR_S / 2), prepend=-np.inf) > 0]
    used, first, bar = np.unique(bar_of(notes, downbeats_s), return_index=True, return_inverse=True)
    starts_s = downbeats_s[used]
    shares = np.zeros((len(used), 12))
    np.add.at(shares, (bar, notes.key % 12), 1 / np.bincount(bar)[bar])
    lengths_s = np.diff(starts_s, append=max(notes.end_s, starts_s[-1])).clip(max=_LONGEST_BAR_S)

    silences_s = notes.onset_s[first] - np.maximum.accumulate(notes.offset_s)[first - 1]
    changes_s = np.where(silences_s > _PAUSE_S, _CHANGE_AFTER_A_PAUSE_S, _CHANGE_S)
    path = best_path(-lengths_s[:, None] * shares @ _ACCIDENTALS.T, changes_s[:, None, None] * (np.eye(12) - 1))

    kept_s = [float(starts_s[0])]
    for start_s in starts_s[1:][np.diff(path) != 0].tolist():
        if min(start_s - kept_s[-1], notes.end_s - start_s) >= _SHORTEST_SECTION_S:
            kept_s.append(start_s)
    return [0.0, *kept_s[1:]]


def bar_of(notes: Notes, starts_s: np.ndarray) -> np.ndarray:
    """The number of the bar or section that each starts in. Those before the first are in the first."""
    return (starts_s.searchsorted(notes.onset_s + _EARLY_S, side="right") - 1).clip(min=0)
