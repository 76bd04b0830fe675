"""The one rule that ties seconds, samples and frames.

Frame k is centred on sample k * hop, so at k * frame_s seconds, and n samples have n // hop + 1 frames.
A note sounds in a frame when onset <= the frame's time < offset.
"""

import math
from dataclasses import dataclass

import numpy as np

from amt.music.notes import Notes

MIREX_FRAME_S = 0.01
_UNISON = 0.49  # semitones; players within a quarter tone of each other sound one pitch


def frame_count(samples: int, hop_samples: int) -> int:
    return samples // hop_samples + 1


def frame_times(duration_s: float, frame_s: float = MIREX_FRAME_S) -> np.ndarray:
    """The times of the frames before `duration_s`."""
    return np.arange(math.ceil(duration_s / frame_s)) * frame_s


def spans(starts: np.ndarray, stops: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Expand the ranges [start, stop) into (which range, value) pairs."""
    lengths = np.maximum(stops - starts, 0)
    owner = np.repeat(np.arange(len(starts)), lengths)
    return owner, np.arange(len(owner)) + (starts - (np.cumsum(lengths) - lengths))[owner]


def nearest(rising: np.ndarray, values: np.ndarray) -> np.ndarray:
    """For each value, the index of the nearest among some that are in order. The lower one wins a tie."""
    return np.searchsorted(rising[:-1] / 2 + rising[1:] / 2, values)


def sounding(notes: Notes, times_s: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """(note, frame) index pairs for every frame in which a note sounds."""
    return spans(np.searchsorted(times_s, notes.onset_s), np.searchsorted(times_s, notes.offset_s))


def piano_roll(notes: Notes, times_s: np.ndarray, pitches: range = range(128)) -> np.ndarray:
    """Booleans `[frames, pitches]`. Pitches are rounded, and those out of range have no column."""
    note, frame = sounding(notes, times_s)
    column = np.rint(notes.pitch[note]).astype(int) - pitches.start
    inside = (column >= 0) & (column < len(pitches))
    roll = np.zeros((len(times_s), len(pitches)), dtype=bool)
    roll[frame[inside], column[inside]] = True
    return roll


def interpolate(scores: np.ndarray, frame_s: float, times_s: np.ndarray) -> np.ndarray:
    """Scores `[frames, pitches]` read at other times, linearly; the last frame holds."""
    position = np.minimum(times_s / frame_s, len(scores) - 1)
    before = position.astype(int)
    share = (position - before).astype(np.float32)[:, None]
    return scores[before] * (1 - share) + scores[np.minimum(before + 1, len(scores) - 1)] * share


@dataclass(frozen=True)
class MultiF0:
    """The pitches of each frame, as parallel arrays `frame` and `pitch`, sorted by both."""

    times_s: np.ndarray
    frame: np.ndarray
    pitch: np.ndarray

    @classmethod
    def from_pairs(cls, times_s: np.ndarray, frame: np.ndarray, pitch: np.ndarray) -> MultiF0:
        """Sort the pairs. A unison counts once, at the middle of its players' pitches."""
        values, code = np.unique(pitch, return_inverse=True)
        return cls._from_codes(times_s, frame, code, values)

    @classmethod
    def from_notes(cls, notes: Notes, times_s: np.ndarray) -> MultiF0:
        note, frame = sounding(notes, times_s)
        values, code = np.unique(notes.pitch, return_inverse=True)
        return cls._from_codes(times_s, frame, code[note], values)

    @classmethod
    def _from_codes(cls, times_s: np.ndarray, frame: np.ndarray, code: np.ndarray, values: np.ndarray) -> MultiF0:
        frame, code = np.divmod(np.sort(frame * len(values) + code), max(len(values), 1))
        pitch = values[code]
        lowest = (np.diff(frame, prepend=-1) > 0) | (np.diff(pitch, prepend=-np.inf) > _UNISON)
        highest = np.roll(lowest, -1)
        return cls(times_s, frame[lowest], (pitch[lowest] + pitch[highest]) / 2)

    def extended(self, until_s: float) -> MultiF0:
        """With silent frames, at the usual distance, from 0 and up to a time."""
        if not len(self.times_s):
            return self
        step_s = np.median(np.diff(self.times_s)) if len(self.times_s) > 1 else MIREX_FRAME_S
        before = np.arange(self.times_s[0] - step_s, -step_s / 100, -step_s)[::-1]
        after = np.arange(self.times_s[-1] + step_s, until_s - step_s / 100, step_s)
        return MultiF0(np.concatenate([before, self.times_s, after]), self.frame + len(before), self.pitch)

    def counts(self) -> np.ndarray:
        return np.bincount(self.frame, minlength=len(self.times_s))

    def at(self, times_s: np.ndarray) -> MultiF0:
        """The nearest frame to each time, and silence outside the frames: mir_eval's resampling."""
        own = self.times_s
        if len(own) == len(times_s) and np.allclose(own, times_s):
            return MultiF0(times_s, self.frame, self.pitch)
        if not len(own):
            return MultiF0(times_s, self.frame, self.pitch)
        source = nearest(own, times_s)
        bounds = np.concatenate([[0], np.cumsum(self.counts())])
        inside = (own[0] <= times_s) & (times_s <= own[-1])
        frame, index = spans(bounds[source], np.where(inside, bounds[source + 1], 0))
        return MultiF0(times_s, frame, self.pitch[index])

    def to_notes(self) -> Notes:
        """One note for each unbroken run of a semitone (thesis 6.2)."""
        if not len(self.frame):
            return Notes()
        last_s = self.times_s[-1] - self.times_s[-2] if len(self.times_s) > 1 else MIREX_FRAME_S
        edges_s = np.append(self.times_s, self.times_s[-1] + last_s)
        # One spare slot after each semitone's frames keeps runs of neighbouring semitones apart.
        keys = np.unique(np.rint(self.pitch).astype(int) * len(edges_s) + self.frame)
        breaks = np.diff(keys) > 1
        pitch, first = np.divmod(keys[np.append(True, breaks)], len(edges_s))
        last = keys[np.append(breaks, True)] % len(edges_s)
        return Notes.from_columns(edges_s[first], edges_s[last + 1], pitch)
