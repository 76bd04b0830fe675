"""True notes as a note model might find them, so that a stage which follows one learns to expect its mistakes."""

from typing import NamedTuple

import numpy as np

from amt.music.notes import Notes

_TOGETHER_S = 0.06  # players who start one pitch within this time are heard as one note
_SHORTEST_S = 0.05
_STRAY_INTERVALS = (12, 12, 12, 19, 19, 24, -12, -12, 7, -5, 1, -1, 28)


class Heard(NamedTuple):
    notes: np.ndarray
    """`[notes, 3]`: onset and offset in seconds, and pitch."""
    played: np.ndarray
    """`[notes, true notes]`: which each one stands for. A unison stands for several, and a stray note for none."""


def heard_rightly(true: Notes) -> Heard:
    """With no mistake but that a pitch sounds once at a time."""
    key = np.rint(true.pitch)
    order = np.lexsort((true.onset_s, key))
    starts = (np.diff(key[order], prepend=-1) != 0) | (np.diff(true.onset_s[order], prepend=-np.inf) > _TOGETHER_S)
    first = np.flatnonzero(starts)
    onset_s = true.onset_s[order][first]
    offset_s = np.maximum.reduceat(true.offset_s[order], first)
    pitch = key[order][first]
    again = np.flatnonzero(pitch[1:] == pitch[:-1])
    offset_s[again] = np.minimum(offset_s[again], onset_s[again + 1])
    played = np.zeros((len(first), len(true)), dtype=bool)
    played[np.cumsum(starts) - 1, order] = True
    return Heard(np.stack([onset_s, offset_s, pitch], axis=1), played)


def misheard(rng: np.random.Generator, true: Notes) -> Heard:
    """How badly is drawn too: mostly a little, and at times as in a loud band."""
    badness = rng.random() ** 2
    heard = _with_strays(rng, _broken_up(rng, heard_rightly(true), 0.02 + 0.2 * badness), 0.01 + 0.2 * badness)
    onset_s, offset_s, pitch = heard.notes.T
    onset_s = onset_s + rng.standard_t(3, len(pitch)).clip(-6, 6) * (0.008 + 0.015 * badness)
    offset_s = offset_s + rng.standard_t(3, len(pitch)).clip(-6, 6) * (0.02 + 0.04 * badness)
    notes = np.stack([onset_s, np.maximum(offset_s, onset_s + _SHORTEST_S), pitch], axis=1)
    found = rng.random(len(notes)) > 0.02 + 0.3 * badness
    return Heard(notes[found], heard.played[found])


def _broken_up(rng: np.random.Generator, heard: Heard, share: float) -> Heard:
    """Some notes are found in two pieces, the second of which may be a semitone off."""
    notes = heard.notes.copy()
    chosen = np.flatnonzero((rng.random(len(notes)) < share) & (notes[:, 1] - notes[:, 0] > 4 * _SHORTEST_S))
    rests = notes[chosen]
    rests[:, 0] += (rests[:, 1] - rests[:, 0]) * rng.uniform(0.25, 0.75, len(rests))
    rests[:, 2] += rng.choice((0, 0, 0, 0, 1, -1), len(rests))
    notes[chosen, 1] = rests[:, 0]
    return Heard(np.concatenate([notes, rests]), np.concatenate([heard.played, heard.played[chosen]]))


def _with_strays(rng: np.random.Generator, heard: Heard, share: float) -> Heard:
    """For a part of a note's time, at the pitch of one of its partials, as a rule."""
    strays = heard.notes[rng.random(len(heard.notes)) < share]
    strays[:, 0] += (strays[:, 1] - strays[:, 0]) * (rng.random(len(strays)) - 0.5).clip(min=0)
    strays[:, 1] -= (strays[:, 1] - strays[:, 0]) * rng.uniform(0, 0.8, len(strays))
    strays[:, 2] += rng.choice(_STRAY_INTERVALS, len(strays))
    onset_s, offset_s, pitch = heard.notes.T
    is_true = ((strays[:, 2:3] == pitch) & (strays[:, 0:1] < offset_s) & (strays[:, 1:2] > onset_s)).any(axis=1)
    strays = strays[~is_true & (strays[:, 2] >= 21) & (strays[:, 2] <= 108)]
    nobody = np.zeros((len(strays), heard.played.shape[1]), dtype=bool)
    return Heard(np.concatenate([heard.notes, strays]), np.concatenate([heard.played, nobody]))
