"""A key, a pulse and a chord progression, which new music is written over."""

import copy
from collections.abc import Iterator, Sequence

import numpy as np

from amt.music.events import Beats, Keys, Metres
from amt.music.notes import Notes
from amt.synthesis.chance import Rng, log_uniform, pick
from amt.synthesis.composing.composition import Composition, WrittenPart

_MAJOR = (0, 2, 4, 5, 7, 9, 11)
_NATURAL_MINOR = (0, 2, 3, 5, 7, 8, 10)
_HARMONIC_MINOR = (0, 2, 3, 5, 7, 8, 11)
_SCALES = (_MAJOR, _MAJOR, _NATURAL_MINOR, _HARMONIC_MINOR)

# Chords, in steps of the scale above their roots.
_TRIAD = (0, 2, 4)
_SEVENTH = (0, 2, 4, 6)
_SUSPENDED = (0, 3, 4)
_FIFTH = (0, 4)
_NINTH = (0, 2, 6, 8)
_SIXTH = (0, 2, 4, 5)
_CHORDS = (_TRIAD,) * 6 + (_SEVENTH,) * 3 + (_SUSPENDED, _FIFTH, _NINTH, _SIXTH)
_ROOT_CHANCES = (0.24, 0.12, 0.07, 0.17, 0.22, 0.13, 0.05)  # of each degree, from the tonic
_EARLY_S = 0.06  # a note that is played so long before a chord belongs to it


class Harmony:
    """The first beat is at 0. Scales and chords are arrays of pitch classes, with the tonic or the root first."""

    def __init__(
        self, rng: Rng, duration_s: float, beats_per_chord: int | None = None, beat_s: float | None = None
    ) -> None:
        self.rng = rng
        self.duration_s = duration_s
        self.beat_s = beat_s or log_uniform(rng, 0.36, 0.95)
        self.beats_per_chord = beats_per_chord or pick(rng, (2, 2, 3, 4, 4))
        self.chord_s = self.beat_s * self.beats_per_chord
        steps = pick(rng, _SCALES)
        self.minor = steps != _MAJOR
        self.scale = (np.array(steps) + rng.integers(12)) % 12
        roots = rng.choice(7, int(duration_s / self.chord_s) + 2, p=_ROOT_CHANCES)
        self.chords = [self.scale[(root + np.array(pick(rng, _CHORDS))) % 7] for root in roots]

    def following(self, notes: Notes) -> Harmony:
        """With the scale and the chords of an accompaniment: the classes that sound longest, over its lowest note."""
        followed = copy.copy(self)
        followed.scale = _longest_classes(notes, 7)
        followed.chords = []
        chord = followed.scale[:3]
        for start_s in self.chord_s * np.arange(len(self.chords)):
            if struck := notes[np.abs(notes.onset_s + _EARLY_S - start_s - self.chord_s / 2) < self.chord_s / 2]:
                bass = int(struck.pitch.min()) % 12
                chord = np.array([bass, *(one for one in _longest_classes(struck, 3) if one != bass)])
            followed.chords.append(chord)
        return followed

    def chord_at(self, time_s: float) -> np.ndarray:
        return self.chords[min(int(time_s / self.chord_s + 1e-6), len(self.chords) - 1)]

    def rhythm(self, lengths_in_beats: Sequence[float]) -> Iterator[tuple[float, float]]:
        """Onsets and lengths in seconds. A length tends to repeat."""
        time_s = 0.0
        length_s = 0.0
        while time_s < self.duration_s:
            if not length_s or self.rng.random() < 0.6:
                length_s = pick(self.rng, lengths_in_beats) * self.beat_s
            yield time_s, length_s
            time_s += length_s

    def in_bars(self, *parts: WrittenPart) -> Composition:
        """For music with an accompaniment or drums, which mark each chord as a bar."""
        times_s = self._beats_s()
        beats = Beats.from_columns(times_s, place=np.arange(len(times_s)) % self.beats_per_chord + 1)
        metres = Metres.from_columns(time_s=0, numerator=self.beats_per_chord, denominator=4)
        return Composition(list(parts), beats, metres, self._keys())

    def without_bars(self, *parts: WrittenPart) -> Composition:
        """For lone tunes and chorales. They are written with no regard to bar lines, so none are claimed."""
        return Composition(list(parts), Beats.from_columns(self._beats_s()), keys=self._keys())

    def _beats_s(self) -> np.ndarray:
        return np.arange(0, self.duration_s, self.beat_s)

    def _keys(self) -> Keys:
        natural = Keys.from_columns(time_s=0, sharps=0, minor=self.minor)
        return natural.transposed(int(self.scale[0] - natural.tonic[0]))


def nearest_pitch(target: float, classes: np.ndarray, lowest: int, highest: int) -> int:
    """The pitch of one of the classes that is nearest the target, within a range of an octave or more."""
    pitches = np.arange(lowest, highest + 1)
    pitches = pitches[(pitches[:, None] % 12 == classes).any(axis=1)]
    return int(pitches[np.abs(pitches - target).argmin()])


def _longest_classes(notes: Notes, most: int) -> np.ndarray:
    sounding_s = np.bincount(notes.pitch.astype(int) % 12, notes.duration_s)
    return np.argsort(-sounding_s, kind="stable")[: min(most, np.count_nonzero(sounding_s))]
