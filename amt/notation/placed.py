"""A note on its way into the score."""

from dataclasses import dataclass
from itertools import groupby
from operator import attrgetter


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
    end: int = 0


def chords_of(notes: list[PlacedNote]) -> list[list[PlacedNote]]:
    """Those with one start, from the bottom up."""
    in_order = sorted(notes, key=attrgetter("start", "pitch"))
    return [list(chord) for _, chord in groupby(in_order, attrgetter("start"))]
