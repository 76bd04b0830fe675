"""The pieces that are drawn from: scores whose beats are known, and music that is composed as it is needed."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from amt.data.beats.composed import NAMES, composed
from amt.data.cache import cache_folder
from amt.data.pieces import SPLITS, existing_folder
from amt.data.scores.folder import list_scores
from amt.data.splits import held_out
from amt.errors import AmtError
from amt.music.performance import Performance
from amt.settings import Amount, Count
from amt.synthesis.chance import Rng, log_uniform, pick_weighted
from amt.synthesis.composing.repertoire import Entry, Genre, Repertoire

_HELD_OUT_SHARE = 0.04  # for validation, and as many for the test
_LEAST_BEATS = 24
_LONGEST_S = 1500.0  # a longer score is drawn no more often
_STEADY = (Genre.POP_SONG, Genre.GROOVE, "band", "backing", "drums", "pop_song", "guitar", "song")


@dataclass(frozen=True)
class LibrarySettings:
    """The keys of `data=scores`."""

    root: str | None
    genres: dict[Genre, Amount]
    styles: dict[str, Amount]
    composed: Count

    def __post_init__(self) -> None:
        if self.styles.keys() - set(NAMES) or not any(self.styles.values()):
            raise AmtError(f"data.styles needs weights for some of {', '.join(NAMES)}, not {self.styles}")


class Library:
    def __init__(self, entries: Sequence[Entry], settings: LibrarySettings, seed: int) -> None:
        self.settings = settings
        self.seed = seed
        self._repertoire = Repertoire(entries)
        shelves = {
            genre: [score for score in self._repertoire.of(genre) if _can_teach(score, genre)]
            for genre in settings.genres
        }
        self._shelves: dict[str, list[Performance]] = {genre: shelf for genre, shelf in shelves.items() if shelf}
        self._ends_s = {
            genre: np.cumsum([min(score.end_s, _LONGEST_S) for score in shelf])
            for genre, shelf in self._shelves.items()
        }
        self._weights = {genre: settings.genres[Genre(genre)] for genre in self._shelves} | settings.styles
        self._composed: dict[tuple[str, int], Performance] = {}

    def __len__(self) -> int:
        return sum(map(len, self._shelves.values()))

    def draw(self, rng: Rng) -> tuple[Performance, float]:
        """A piece, and the freedom with which it is played; see `rubato`."""
        kind = pick_weighted(rng, self._weights)
        if kind in self._shelves:
            ends_s = self._ends_s[kind]
            piece = self._shelves[kind][np.searchsorted(ends_s, rng.uniform(0, ends_s[-1]))]
        else:
            share = self.settings.styles[kind] / sum(self.settings.styles.values())
            piece = self._compose(kind, int(rng.uniform(0, share * self.settings.composed)))
        if kind in _STEADY:
            return piece, 0.0 if rng.random() < 0.5 else log_uniform(rng, 0.03, 0.2 if piece.drums else 1.0)
        if kind == "dance":
            return piece, 0.0 if rng.random() < 0.25 else rng.uniform(0.1, 1.2)
        if piece.metres is None or kind == "hymn":  # its timing is free already
            return piece, rng.uniform(0, 0.6)
        return piece, rng.uniform(0, 0.3) if rng.random() < 0.12 else rng.triangular(0.25, 0.7, 1.9)

    def _compose(self, style: str, number: int) -> Performance:
        if (style, number) not in self._composed:
            rng = np.random.default_rng([self.seed, NAMES.index(style), number])
            self._composed[style, number] = composed(rng, style, self._repertoire)
        return self._composed[style, number]


def listed(settings: LibrarySettings, cache_dir: str | None) -> list[Entry]:
    return list_scores(existing_folder(settings.root, "root"), cache_folder(cache_dir)) if settings.root else []


def libraries(entries: Sequence[Entry], settings: LibrarySettings) -> dict[str, Library]:
    """One for each split."""
    unseen = held_out((entry.name for entry in entries), 2 * _HELD_OUT_SHARE)
    split_of = dict.fromkeys(unseen, "valid") | dict.fromkeys(held_out(unseen, 0.5), "test")
    return {
        split: Library([entry for entry in entries if split_of.get(entry.name, "train") == split], settings, seed)
        for seed, split in enumerate(SPLITS)
    }


def _can_teach(score: Performance, genre: Genre) -> bool:
    """It needs beats, and a real tempo, since the level at which music is counted depends on that."""
    is_timed = score.tempos is not None or score.metres is None or genre is Genre.POP_SONG
    return len(score.beats or ()) >= _LEAST_BEATS and is_timed
