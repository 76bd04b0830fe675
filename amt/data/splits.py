"""Dividing a data set into training, validation and test pieces.

What is divided is bundles: all recordings of one work, with those of any group that is to be kept together.
"""

import hashlib
from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import replace

from amt.data.fingerprints import same_audio
from amt.data.pieces import Piece
from amt.errors import AmtError, Setting


def held_out(works: Iterable[str], share: float) -> set[str]:
    """A share of the works, at least one if there are several. The choice depends on their names alone."""
    order = _shuffled(works)
    count = max(round(share * len(order)), 1)
    return set(order[: min(count, len(order) - 1)])


def complete_splits(pieces: list[Piece], share: float = 0.1) -> list[Piece]:
    """Take whichever of the test and validation splits is missing out of the training pieces.

    Pieces whose notes are unknown give a share of their own, so the others fall as they would without them.
    """
    pieces = [replace(piece, split=piece.split or "train") for piece in pieces]
    any_notes = any(piece.has_note_labels for piece in pieces)
    for split in ("test", "valid"):
        if not any(piece.split == split and piece.has_note_labels == any_notes for piece in pieces):
            train = [piece for piece in pieces if piece.split == "train"]
            bundle = bundles(train)
            with_notes = {bundle[piece.work] for piece in train if piece.has_note_labels}
            chosen = held_out(with_notes, share) | held_out(set(bundle.values()) - with_notes, share)
            pieces = [
                replace(piece, split=split) if piece.split == "train" and bundle[piece.work] in chosen else piece
                for piece in pieces
            ]
    return pieces


def folded(pieces: list[Piece], folds: int, fold: int) -> list[Piece]:
    """With one of the folds for the test split, in place of any splits that the pieces had."""
    pieces = with_copies_as_one_work(pieces)
    usable = [piece for piece in pieces if not piece.withdrawn]
    bundle = bundles(usable)
    works = Counter(bundle.values())
    if len(works) < folds:
        unit = "groups" if any(piece.keep_group for piece in usable) else "works"
        raise AmtError(Setting("folds"), f"={folds} is more than the data set's {len(works)} separate {unit}")
    with_notes = {bundle[piece.work] for piece in usable if piece.has_note_labels}
    sizes = [0] * folds
    tested = set()
    for name in sorted(_shuffled(works), key=lambda name: (name not in with_notes, -works[name])):
        smallest = sizes.index(min(sizes))
        sizes[smallest] += works[name]
        if smallest == fold:
            tested.add(name)
    return complete_splits(
        [replace(one, split="test" if bundle.get(one.work) in tested else "train") for one in usable]
    )


def bundles(pieces: Sequence[Piece]) -> dict[str, str]:
    """Each work's bundle, which is named for its first work. A work that two groups share ties them together."""
    first_of_group: dict[str, str] = {}
    ties = [(first_of_group.setdefault(piece.group, piece.work), piece.work) for piece in pieces if piece.keep_group]
    return _tied((piece.work for piece in pieces), ties)


def in_split(pieces: list[Piece], split: str) -> list[Piece]:
    chosen = [piece for piece in pieces if piece.split == split]
    if not chosen:
        present = " and ".join(sorted({str(piece.split) for piece in pieces})) or "no"
        raise AmtError(f"the data set's {split} split is empty; it has only {present} pieces")
    return chosen


def with_copies_as_one_work(pieces: list[Piece]) -> list[Piece]:
    """Copies of one audio file are one work, whatever their names and labels."""
    work = _tied((piece.work for piece in pieces), [(one.work, copy.work) for one, copy in same_audio(pieces)])
    return [replace(piece, work=work[piece.work]) for piece in pieces]


def _tied(names: Iterable[str], ties: Iterable[tuple[str, str]]) -> dict[str, str]:
    """For each name, the first in the alphabet of those that a chain of ties joins it to."""
    earlier = {name: name for name in names}

    def first(name: str) -> str:
        while earlier[name] != name:
            earlier[name] = earlier[earlier[name]]
            name = earlier[name]
        return name

    for tie in ties:
        low, high = sorted(map(first, tie))
        earlier[high] = low
    return {name: first(name) for name in earlier}


def _shuffled(works: Iterable[str]) -> list[str]:
    return sorted(set(works), key=lambda work: hashlib.sha256(work.encode(errors="replace")).digest())
