"""Which pieces may count towards a score."""

from collections.abc import Callable, Collection, Mapping, Sequence
from contextlib import suppress

from amt.data.fingerprints import names_digest, piece_fingerprints
from amt.data.pieces import Piece
from amt.data.sources import DataSettings, training_sources
from amt.errors import AmtError
from amt.inference.options import Options
from amt.inference.transcriber import Transcriber
from amt.music.performance import Performance
from amt.runtime import migrations
from amt.runtime.shipped import locate

Labels = Callable[[Piece], Performance]
"""Gives a piece's labels, from its files or from a cache."""


def with_labels(pieces: Sequence[Piece], labels: Labels = Piece.labels) -> list[Piece]:
    """The pieces that can be scored: on their notes or, where those are unknown, on their beats, key or drums.

    Labels that say there are no notes give only zeros, so generated pieces are passed over and recorded ones refused.
    """
    kept = []
    for piece in pieces:
        if not piece.has_note_labels or labels(piece).notes:
            kept.append(piece)
        elif not piece.generated:
            where = piece.label_files[0] if piece.label_files else piece.name
            raise AmtError(f"{where}: holds no notes, so its recording cannot be scored; mend or remove the piece")
    if not kept:
        raise AmtError("none of the pieces to score has notes")
    return kept


def with_notes(pieces: Sequence[Piece], labels: Labels = Piece.labels) -> list[Piece]:
    """The pieces on which a note model can be validated and tuned."""
    kept = [piece for piece in with_labels(pieces, labels) if piece.has_note_labels]
    if not kept:
        raise AmtError(
            f"{pieces[0].name}: has no note labels, nor has any other validation piece, and tuning needs them"
        )
    return kept


def fingerprints_of(pieces: Sequence[Piece], labels: Labels = Piece.labels) -> frozenset[str]:
    """Generated pieces need none, since each split has seeds of its own."""
    return frozenset(
        mark for piece in pieces if not piece.generated for mark in piece_fingerprints(piece, labels(piece).notes)
    )


def learned_by(models: Mapping[str, Transcriber], options: Options, data: DataSettings) -> frozenset[str]:
    """Systems are compared on the same pieces, so what one or its stages have learned from is left out for all."""
    learned: frozenset[str] = frozenset()
    for name, transcriber in models.items():
        own = transcriber.scorer.learned
        if own is None:
            own = _learned_by_run_beside(name, data)
        if own is None:
            print(f"{name} does not record what it was trained on, so make sure that these pieces are new to it")
        stages = transcriber.stages_for(options).values()
        learned = learned.union(own or (), *(stage.scorer.learned or () for stage in stages))
    return learned


def _learned_by_run_beside(model: str, data: DataSettings) -> frozenset[str] | None:
    """For a file without fingerprints, if its run is known to have been on this very data set."""
    run = migrations.run_beside(locate(model))
    if run is None or run.data["name"] != data.name:
        return None
    options = {key: run.data.get(key, value) for key, value in data.options.items()} | {
        "root": data.options.get("root")
    }
    with suppress(AmtError):
        (source,) = training_sources(DataSettings(data.name, {key: options[key] for key in data.options}), {})
        if names_digest(source.listed) == run.names_digest:
            return fingerprints_of([piece for piece in source.pieces if piece.split != "test"])
    return None


def seen_among(pieces: Sequence[Piece], learned: Collection[str], labels: Labels = Piece.labels) -> list[str]:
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
