"""A singer's contour as notes. Those that the note model heard are kept wherever the contour bears them out.

Contours are in keys here: MIDI numbers at the recording's own concert pitch.
"""

from collections.abc import Iterator
from itertools import pairwise

import numpy as np

from amt.music.grid import sounding
from amt.music.notes import Notes
from amt.stages.singing.salience import FRAME_S
from amt.viterbi import best_path

_AGREES = 1.2  # semitones between the contour and a note that it is on
_LATEST_S = 0.2  # after a heard note's onset, by which the contour must have reached it
_SHORTEST_S = 0.15  # of a note that only the contour has
_PASSING_S = 1.5 * FRAME_S  # a leap may touch a key for so long
_GAP_S = 0.04  # a shorter rest ends no note
_WIDEST_SLIDE = 2  # semitones
_NEW_KEY = 10.0  # its cost, against each frame's squared distance from its key
_WRONG_KEY = 0.65  # semitones from the median of a note's contour
_NOT_HEARD = -1


def sung_notes(contour: np.ndarray, heard: Notes) -> Notes:
    """`heard` are one at a time. What is too short for a note of its own is a slide off the one before."""
    rows: list[list[float]] = []
    begun = {_NOT_HEARD}
    for start_s, stop_s, key, index in _pieces(contour, heard):
        is_short = stop_s - start_s < _SHORTEST_S
        follows = rows and start_s - rows[-1][1] < _GAP_S
        if index not in begun and start_s < heard.onset_s[index] + _LATEST_S and stop_s - start_s > _PASSING_S:
            begun.add(index)
            rows.append([heard.onset_s[index], stop_s, key])
        elif follows and abs(key - rows[-1][2]) <= (_WIDEST_SLIDE if is_short else 0):
            rows[-1][1] = stop_s
        elif not is_short:
            rows.append([start_s, stop_s, key])
    notes = Notes(rows)
    notes = notes.replace(
        offset_s=np.minimum(notes.offset_s, np.append(notes.onset_s, np.inf)[1:]),
        velocity=np.interp(notes.onset_s, heard.onset_s, heard.velocity).round(),
    )
    return _on_the_sung_keys(contour, notes[notes.duration_s > _PASSING_S])


def sung_share(contour: np.ndarray, notes: Notes) -> np.ndarray:
    """Of each note's time, the share in which the contour is on it."""
    note, _ = _agreeing(contour, notes)
    return np.bincount(note, minlength=len(notes)) * FRAME_S / notes.duration_s.clip(min=FRAME_S)


def held_through(contour: np.ndarray, notes: Notes) -> np.ndarray:
    """The contour with no rest during these notes."""
    note, frame = _frames(contour, notes)
    held = contour.copy()
    held[frame] = np.where(np.isnan(contour[frame]), notes.pitch[note], contour[frame])
    return held


def _frames(contour: np.ndarray, notes: Notes) -> tuple[np.ndarray, np.ndarray]:
    """(note, frame) pairs."""
    return sounding(notes, np.arange(len(contour)) * FRAME_S)


def _agreeing(contour: np.ndarray, notes: Notes) -> tuple[np.ndarray, np.ndarray]:
    note, frame = _frames(contour, notes)
    agrees = np.abs(contour[frame] - notes.pitch[note]) < _AGREES
    return note[agrees], frame[agrees]


def _pieces(contour: np.ndarray, heard: Notes) -> Iterator[tuple[float, float, float, int]]:
    """Each stretch on one key: its start and stop in seconds, the key, and the heard note that it lies in, if any."""
    note, frame = _agreeing(contour, heard)
    indices = np.full(len(contour), _NOT_HEARD)
    indices[frame] = note
    keys = np.zeros(len(contour))
    keys[frame] = heard.pitch[note]
    unheard = (indices == _NOT_HEARD) & np.isfinite(contour)
    for start, stop in _runs(unheard):
        if unheard[start]:
            keys[start:stop] = _nearest_keys(contour[start:stop])
    for start, stop in _runs(keys, indices):
        if keys[start]:
            yield max(start - 0.5, 0) * FRAME_S, (stop - 0.5) * FRAME_S, keys[start], indices[start]


def _nearest_keys(pitch: np.ndarray) -> np.ndarray:
    keys = np.unique(np.rint(pitch))
    return keys[best_path(-((pitch[:, None] - keys) ** 2), _NEW_KEY * np.eye(len(keys)))]


def _runs(*columns: np.ndarray) -> Iterator[tuple[int, int]]:
    """The ranges over which no column changes."""
    changes = np.flatnonzero(np.diff(columns).any(axis=0)) + 1
    return pairwise([0, *changes.tolist(), len(columns[0])])


def _on_the_sung_keys(contour: np.ndarray, notes: Notes) -> Notes:
    """The note model takes a singer who is between two keys for the one that the backing plays."""
    note, frame = _frames(contour, notes)
    sung = np.isfinite(contour[frame])
    courses = np.split(contour[frame[sung]], note[sung].searchsorted(np.arange(1, len(notes))))
    medians = np.array([np.median(course) if len(course) else np.nan for course in courses])
    return notes.replace(pitch=np.where(np.abs(medians - notes.pitch) > _WRONG_KEY, np.rint(medians), notes.pitch))
