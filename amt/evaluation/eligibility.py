"""Which pieces may count towards a score."""

from collections.abc import Callable, Collection, Sequence

from amt.data.fingerprints import fingerprints
from amt.data.pieces import Piece
from amt.errors import AmtError
from amt.music.notes import Notes

Labels = Callable[[Piece], Notes]
"""Gives a piece's notes, from its files or from a cache."""


def own_labels(piece: Piece) -> Notes:
    return piece.notes()


def with_notes(pieces: Sequence[Piece], labels: Labels = own_labels) -> list[Piece]:
    """Every score on a piece without notes is zero, so generated ones are passed over and recorded ones refused."""
    kept = []
    for piece in pieces:
        if labels(piece):
            kept.append(piece)
        elif not piece.generated:
            where = piece.label_files[0] if piece.label_files else piece.name
            raise AmtError(f"{where}: holds no notes, so its recording cannot be scored; mend or remove the piece")
    if not kept:
        raise AmtError("none of the pieces to score has notes")
    return kept


def fingerprints_of(pieces: Sequence[Piece], labels: Labels = own_labels) -> frozenset[str]:
    """Generated pieces need none, since each split has seeds of its own."""
    return frozenset(mark for piece in pieces if not piece.generated for mark in fingerprints(piece, labels(piece)))


def seen_among(pieces: Sequence[Piece], learned: Collection[str], labels: Labels = own_labels) -> list[str]:
    """The names of the pieces that a model was trained or tuned on."""
    if not learned:
        return []
    return [piece.name for piece in pieces if not fingerprints_of([piece], labels).isdisjoint(learned)]


def without(pieces: Sequence[Piece], seen: Collection[str]) -> list[Piece]:
    """The pieces that are left for a test score."""
    unseen = [piece for piece in pieces if piece.name not in seen]
    if not unseen:
        raise AmtError(
            f"{pieces[0].name}: is among the pieces that the model is trained or tuned on, and so is every other "
            "test piece; a test score needs other recordings"
        )
    return unseen


def left_out_message(seen: Sequence[str], total: int) -> str:
    names = ", ".join(seen[:3]) + (", ..." if len(seen) > 3 else "")
    return f"The test score leaves out {len(seen)} of {total} pieces, on which the model is trained or tuned: {names}"
