"""What tells a key, as distributions over the twelve pitch classes."""

from dataclasses import dataclass

import numpy as np

from amt.music.grid import sounding
from amt.music.notes import Notes

CUES = (
    "sounding",
    "bass",
    "downbeat_bass",
    "major_triads",
    "minor_triads",
    "dominants",
    "cadences",
    "opening",
    "opening_bass",
    "closing_bass",
)
"""Chords count by their roots, and a cadence is a bass note that is reached by a falling fifth."""

_FRAME_S = 0.125
_NOTE_S = (0.25, 3.0)  # a staccato note lingers in the ear, and a held one fades
_CHORD_FRAMES = 2  # on either side, so that broken chords count
_OPENING_S = 3.0
_CLOSING_S = 1.5
_DOUBT = np.array([1, 1, 2, 16, 16, 16, 3, 1, 1, 1])  # added to each cue's total, so that little evidence says little


@dataclass(frozen=True)
class Harmony:
    """Some notes, frame by frame. Silent frames are left out."""

    times_s: np.ndarray
    classes: np.ndarray
    """`[frames, 12]`: which sound."""
    lowest: np.ndarray
    last_onset_s: float

    @classmethod
    def of(cls, notes: Notes) -> Harmony:
        """Of one note or more."""
        key = notes.key
        heard = Notes.from_columns(notes.onset_s, notes.onset_s + notes.duration_s.clip(*_NOTE_S), notes.pitch)
        times_s = np.arange(notes.onset_s[0] + _FRAME_S / 2, heard.offset_s.max(), _FRAME_S)
        note, frame = sounding(heard, times_s)
        used, frame = np.unique(frame, return_inverse=True)
        classes = np.zeros((len(used), 12), bool)
        classes[frame, key[note] % 12] = True
        lowest = np.full(len(used), key.max())
        np.minimum.at(lowest, frame, key[note])
        return cls(times_s[used], classes, lowest, float(notes.onset_s[-1]))

    def cues(self, downbeats_s: np.ndarray, end_s: float) -> np.ndarray:
        """`[cues, 12]`, each round its mean. Music that is cut off just after an onset has no close."""
        times_s = self.times_s
        depth = np.clip((66 - self.lowest) / 12, 0.2, 1)  # how surely the lowest note is a bass
        bass = np.eye(12)[self.lowest % 12] * depth[:, None]
        downbeats_s = downbeats_s[(downbeats_s > times_s[0] - _FRAME_S) & (downbeats_s < times_s[-1] - _FRAME_S)]
        near = np.any([np.roll(self.classes, shift, axis=0) for shift in (-_CHORD_FRAMES, 0, _CHORD_FRAMES)], axis=0)
        opening = np.exp((times_s[0] - times_s) / _OPENING_S)
        closing = np.exp((times_s - self.last_onset_s).clip(max=0) / _CLOSING_S)

        def chords(*intervals: int) -> np.ndarray:
            return np.all([np.roll(near, -interval, axis=1) for interval in (0, *intervals)], axis=0).sum(axis=0)

        totals = np.array(
            [
                self.classes.sum(axis=0),
                bass.sum(axis=0),
                bass[times_s.searchsorted(downbeats_s + _FRAME_S / 2)].sum(axis=0),
                chords(4, 7),
                chords(3, 7),
                chords(4, 10),
                np.bincount(self.lowest[1:][np.diff(self.lowest) % 12 == 5] % 12, minlength=12),
                opening @ self.classes,
                opening @ bass,
                closing @ bass,
            ]
        )
        cues = np.sqrt(totals / (totals.sum(axis=1) + _DOUBT)[:, None])
        cues[-1] *= np.clip(end_s - self.last_onset_s - 0.4, 0, 1)
        return cues - cues.mean(axis=1, keepdims=True)
