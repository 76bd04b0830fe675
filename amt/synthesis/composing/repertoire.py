"""Other people's scores, by what they are written for. There may be thousands, so each is read only when played."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from enum import StrEnum
from typing import Any

import numpy as np

from amt.music.instruments import NAMES
from amt.music.performance import Performance
from amt.synthesis.chance import Rng, pick, pick_weighted

POP_TRACKS = ("MELODY", "BRIDGE", "PIANO")
"""The names of a pop song's parts, as in POP909: the singer, the tunes between the verses, and the accompaniment."""

_LAST_CHORDAL_PROGRAM = 32  # keyboards, mallets, organs and guitars
_GROOVE_BEATS = 16


class Genre(StrEnum):
    KEYBOARD = "keyboard"
    CHAMBER = "chamber"
    """For winds, strings or voices alone."""
    SONATA = "sonata"
    """For winds or strings with a keyboard."""
    ART_SONG = "art song"
    POP_SONG = "pop song"
    GROOVE = "groove"
    """Drums alone, for four bars or more."""
    FILL = "fill"
    """Drums alone, for less."""


@dataclass(frozen=True)
class Entry:
    name: str
    genre: Genre
    digest: str
    """Changes whenever the music does."""
    load: Callable[[], Performance]


class Repertoire(Sequence[Performance]):
    def __init__(self, entries: Sequence[Entry]) -> None:
        self.entries = entries
        self._by_genre: dict[Genre, Repertoire] = {}

    def of(self, genre: Genre) -> Repertoire:
        if genre not in self._by_genre:
            self._by_genre[genre] = Repertoire([entry for entry in self.entries if entry.genre is genre])
        return self._by_genre[genre]

    def __len__(self) -> int:
        return len(self.entries)

    def __getitem__(self, index: Any) -> Any:
        return Repertoire(self.entries[index]) if isinstance(index, slice) else self.entries[index].load()


def of_genre(scores: Sequence[Performance], genre: Genre) -> Sequence[Performance]:
    if isinstance(scores, Repertoire):
        return scores.of(genre)
    return [score for score in scores if genre_of(score) is genre]


def digests(scores: Sequence[Performance]) -> list[str]:
    if isinstance(scores, Repertoire):
        return [entry.digest for entry in scores.entries]
    return [table.digest() for score in scores for table in score.tables().values()]


def pick_score(rng: Rng, scores: Sequence[Performance], weights: Mapping[Genre, float]) -> Performance | None:
    """A genre by its weight, among those that the scores have, and then any score of it."""
    available = {genre: weight for genre, weight in weights.items() if of_genre(scores, genre)}
    if not available:
        return None
    shelf = of_genre(scores, pick_weighted(rng, available))
    return pick(rng, shelf)


def genre_of(score: Performance) -> Genre:
    if not score.notes:
        return Genre.GROOVE if len(score.beats or ()) >= _GROOVE_BEATS else Genre.FILL
    if tuple(part.name for part in score.parts) == POP_TRACKS:
        return Genre.POP_SONG
    programs = np.unique(score.notes.instrument)
    if plays_chords(programs).all():
        return Genre.KEYBOARD
    if not plays_chords(programs).any():
        return Genre.CHAMBER
    return Genre.ART_SONG if is_sung(programs).any() else Genre.SONATA


def plays_chords(programs: np.ndarray) -> np.ndarray:
    """An unknown instrument is taken for a piano."""
    return (programs <= _LAST_CHORDAL_PROGRAM) | (programs == NAMES.index("harp"))


def is_sung(programs: np.ndarray) -> np.ndarray:
    return np.array(NAMES)[programs] == "voice"
