"""A note on its way into the score."""

from dataclasses import dataclass
from itertools import groupby
from operator import attrgetter

import numpy as np

_OUTLASTS_S = 0.15


@dataclass(slots=True)
class PlacedNote:
    """A note with its written start, in ticks, and what is known of how it was played."""

    start: int
    pitch: int
    onset_s: float
    release_s: float
    offset_s: float
    trill: bool = False
    spread: bool = False
    graces: tuple[int, ...] = ()
    held_s: float = 0.0
    """Its release if it outlasts another note, and else long ago."""
    end: int = 0


def chords_of(notes: list[PlacedNote]) -> list[list[PlacedNote]]:
    """Those with one start, from the bottom up."""
    in_order = sorted(notes, key=attrgetter("start", "pitch"))
    return [list(chord) for _, chord in groupby(in_order, attrgetter("start"))]


def outlasts_another(notes: list[PlacedNote]) -> np.ndarray:
    """Whether a note of the same chord or the next ends well before each, so that a finger and no pedal holds it."""
    _, chord = np.unique([note.start for note in notes], return_inverse=True)
    release_s = np.array([note.release_s for note in notes])
    earliest_s = np.full(chord.max() + 2, np.inf)
    np.minimum.at(earliest_s, chord, release_s)
    return np.minimum(earliest_s[chord], earliest_s[chord + 1]) < release_s - _OUTLASTS_S
