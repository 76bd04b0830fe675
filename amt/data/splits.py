"""Dividing a data set into training, validation and test pieces. All recordings of one work stay together."""

import hashlib
from collections.abc import Iterable
from dataclasses import replace

from amt.data.pieces import Piece
from amt.errors import AmtError


def held_out(works: Iterable[str], share: float) -> set[str]:
    """A share of the works, at least one if there are several. The choice depends on their names alone."""
    order = _shuffled(works)
    count = max(round(share * len(order)), 1)
    return set(order[: min(count, len(order) - 1)])


def complete_splits(pieces: list[Piece], share: float = 0.1) -> list[Piece]:
    """Take whichever of the test and validation splits is missing out of the training pieces."""
    pieces = [replace(piece, split=piece.split or "train") for piece in pieces]
    for split in ("test", "valid"):
        if not any(piece.split == split for piece in pieces):
            works = held_out((piece.work for piece in pieces if piece.split == "train"), share)
            pieces = [
                replace(piece, split=split) if piece.split == "train" and piece.work in works else piece
                for piece in pieces
            ]
    return pieces


def in_split(pieces: list[Piece], split: str) -> list[Piece]:
    chosen = [piece for piece in pieces if piece.split == split]
    if not chosen:
        present = " and ".join(sorted({str(piece.split) for piece in pieces})) or "no"
        raise AmtError(f"the data set's {split} split is empty; it has only {present} pieces")
    return chosen


def _shuffled(works: Iterable[str]) -> list[str]:
    return sorted(set(works), key=lambda work: hashlib.sha256(work.encode(errors="replace")).digest())
