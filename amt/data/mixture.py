"""Choosing the recordings that a batch's excerpts come from."""

from collections.abc import Sequence

import numpy as np

from amt.audio import read_audio
from amt.data.cache import Cache
from amt.data.pieces import Piece
from amt.music.performance import Performance


class Mixture:
    """Each source is drawn by its weight, and each of its pieces by its length, so that all its seconds are alike."""

    def __init__(self, sources: Sequence[tuple[Sequence[Piece], float]], cache: Cache) -> None:
        self.cache = cache
        self.pieces: list[Piece] = []
        self._first_of_source: list[int] = []
        chances = []
        for pieces, weight in sources:
            lengths_s = np.array([cache.duration_s(piece) for piece in pieces])
            chances.append(weight * lengths_s / lengths_s.sum())
            self._first_of_source += [len(self.pieces)] * len(pieces)
            self.pieces += pieces
        self._cumulative = np.cumsum(np.concatenate(chances))

    def draw(self, rng: np.random.Generator, count: int, clips_in_play: int | None = None) -> list[Piece]:
        """Of a source's generated clips only the first `clips_in_play` are used, if that is given."""
        pieces = []
        for index in np.searchsorted(self._cumulative, rng.random(count) * self._cumulative[-1]).tolist():
            if clips_in_play and self.pieces[index].generated:
                first = self._first_of_source[index]
                index = first + (index - first) % clips_in_play
            pieces.append(self.pieces[index])
        return pieces

    def recording(self, piece: Piece, rng: np.random.Generator) -> tuple[np.ndarray, Performance]:
        """A piece's samples and labels. An endless piece gives new ones each time."""
        if piece.variation:
            audio, labels = piece.variation(int(rng.integers(2**62)))
            return read_audio(audio, self.cache.sample_rate), labels
        return self.cache.samples(piece), self.cache.labels(piece)
