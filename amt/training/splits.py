"""The pieces that a run learns from, is tuned on and is tested on."""

from collections.abc import Sequence
from dataclasses import dataclass

from amt.data.pieces import Piece
from amt.data.sources import Source
from amt.data.splits import in_split
from amt.evaluation.eligibility import Labels, fingerprints_of, seen_among, with_notes, without


@dataclass(frozen=True)
class Splits:
    train: list[Piece]
    valid: list[Piece]
    test: list[Piece]
    learned: frozenset[str]
    """The fingerprints of the first two, and of all that the starting weights had learned from."""
    seen: list[str]
    """The names of the test pieces that are among those, and so are left out."""
    without_notes: list[str]
    """The names of training recordings that have no notes. They teach silence, which may be meant."""

    @classmethod
    def of(cls, sources: Sequence[Source], labels: Labels, learned_before: frozenset[str] | None) -> "Splits":
        train = [piece for source in sources for piece in in_split(source.pieces, "train")]
        valid = with_notes(in_split(sources[0].pieces, "valid"), labels)
        test = with_notes(in_split(sources[0].pieces, "test"), labels)
        learned = fingerprints_of([*train, *valid], labels).union(learned_before or ())
        seen = seen_among(test, learned, labels)
        without_notes = [piece.name for piece in train if not piece.generated and not labels(piece)]
        return cls(train, valid, without(test, seen), learned, seen, without_notes)
