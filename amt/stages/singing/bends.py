"""The course of a singer's pitch within each note: scoops, vibrato and notes that are sung flat or sharp."""

import numpy as np

from amt.music.events import Bends
from amt.music.notes import Notes
from amt.stages.singing.salience import FRAME_S

_WIDEST = 2  # semitones, which is the range that every MIDI player has
_MOST_MEDIAN_BEND = 0.45  # so that a note, read back with its bends, is still nearest to its key


def bends_of(contour: np.ndarray, notes: Notes) -> Bends:
    """`contour` is in keys, and the notes are one at a time. Bends go by 10 cents, and are 0 between notes."""
    frames_s = np.arange(len(contour)) * FRAME_S
    times_s = [np.zeros(0)]
    semitones = [np.zeros(0)]
    for note, next_onset_s in zip(notes, np.append(notes.onset_s, np.inf)[1:], strict=True):
        steps_s = np.arange(note.onset_s, note.offset_s - 1e-6, FRAME_S)
        # A bend holds for a frame, so it is read in that frame's middle.
        course = np.interp(steps_s + FRAME_S / 2, frames_s, contour) - note.pitch
        if (sung := np.isfinite(course)).any():
            course = np.interp(steps_s, steps_s[sung], course[sung])
            times_s.append(steps_s)
            semitones.append(_near_the_key(course.clip(-_WIDEST, _WIDEST).round(1)))
        if note.offset_s < next_onset_s:
            times_s.append(np.array([note.offset_s]))
            semitones.append(np.zeros(1))
    bends = Bends.from_columns(np.concatenate(times_s), np.concatenate(semitones))
    return bends.select(np.diff(bends.semitones, prepend=0) != 0)


def _near_the_key(course: np.ndarray) -> np.ndarray:
    if abs(np.median(course)) <= _MOST_MEDIAN_BEND:
        return course
    side = np.sign(np.median(course))
    return side * np.minimum(side * course, _MOST_MEDIAN_BEND)
