"""A data set as a plain torch `Dataset`, for training loops of your own."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import torch

from amt.data.cache import Cache
from amt.data.pieces import Piece
from amt.data.targets import Excerpt, Targets
from amt.inference.scorer import Signature
from amt.models.heads import Head
from amt.music.grid import frame_count
from amt.music.performance import Performance


class Excerpts(torch.utils.data.Dataset[dict[str, Any]]):
    """Every piece in turn, cut into excerpts of `excerpt_s`, of which the last is padded; or, with None, whole.

    An item has `name`, `start_s`, `samples`, and for each head its target `[frames, width]`. Frame k is centred on
    sample k * hop.
    """

    def __init__(
        self,
        pieces: Sequence[Piece],
        cache: Cache,
        heads: Sequence[Head],
        signature: Signature,
        excerpt_s: float | None,
    ) -> None:
        self.pieces = pieces
        self.cache = cache
        self.signature = signature
        self._targets = Targets({head.name: head for head in heads}, signature)
        cache.prepare(pieces)
        self._places: list[tuple[Piece, int, int]] = []  # with its first sample and its length
        for piece in pieces:
            total = max(len(cache.samples(piece)), 1)
            length = max(round(excerpt_s * signature.sample_rate), 1) if excerpt_s else total
            self._places += [(piece, first, length) for first in range(0, total, length)]

    def __len__(self) -> int:
        return len(self._places)

    def __getitem__(self, index: int) -> dict[str, Any]:
        piece, first, length = self._places[index]
        part = self.cache.samples(piece)[first : first + length].astype(np.float32)
        start_s = first / self.signature.sample_rate
        labels = self.cache.labels(piece)
        self._targets.check(piece.name, labels)
        rows = self._targets.of([Excerpt(labels, start_s)], frame_count(length, self.signature.hop_samples))[0]
        item = {
            "name": piece.name,
            "start_s": start_s,
            "samples": torch.from_numpy(np.pad(part, (0, length - len(part)))),
        }
        return item | self._targets.by_name(torch.from_numpy(rows))

    def labels(self, index: int) -> Performance:
        """Of the whole piece that an item comes from."""
        return self.cache.labels(self._places[index][0])
