"""Slurs for sources that play one recorded note at a time."""

import numpy as np

from amt.synthesis.performing.gestures import CONTROL_RATE, Gesture

# In points of a gesture's curves.
_ATTACK = 30
_FADE = 6


def note_by_note(gesture: Gesture) -> list[Gesture]:
    """A slur's notes, which fade into each other. Each starts early and in silence, so that its attack is not heard.

    Every fingering has a spectrum of its own, and one note that was bent all the way would take its formants along.
    """
    if len(gesture.slurred) < 2 or gesture.bend is None or gesture.gain is None:
        return [gesture]
    whole = gesture.note
    changes = [round((note.onset_s - whole.onset_s) * CONTROL_RATE) for note in gesture.slurred[1:]]
    starts = [-_FADE, *changes]
    stops = [*changes, len(gesture.bend) + _FADE]
    pieces = []
    for note, start, stop in zip(gesture.slurred, starts, stops, strict=True):
        points = np.arange(max(start - _ATTACK, 0), min(stop + _FADE, len(gesture.bend)))
        presence = (0.5 + np.minimum(points - start, stop - points) / _FADE).clip(0, 1)
        played = note._replace(
            onset_s=whole.onset_s + points[0] / CONTROL_RATE,
            offset_s=whole.onset_s + points[-1] / CONTROL_RATE,
        )
        bend = gesture.bend.take(points.clip(start - _FADE // 2, stop + _FADE // 2), mode="clip")
        pieces.append(Gesture(played, bend + whole.pitch - note.pitch, gesture.gain[points] * np.sqrt(presence)))
    return pieces
