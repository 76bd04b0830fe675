"""Scoring transcriptions against a data set's labels."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Any, BinaryIO

import numpy as np
from tqdm import tqdm

from amt.data.pieces import Piece
from amt.evaluation.estimate_files import STAGED_SUFFIX
from amt.evaluation.estimates import Estimate, Estimates
from amt.evaluation.staging import NO_STAGES, Staging
from amt.files.atomic import write_files
from amt.formats import suffix_of
from amt.inference.result import Result
from amt.inference.transcriber import Scores, Transcriber
from amt.metrics import Metrics
from amt.metrics.curves import Curve
from amt.metrics.frames import frame_metrics
from amt.metrics.performance import Marks, mark
from amt.metrics.tolerances import MIREX, Tolerances
from amt.music.notes import Notes
from amt.music.performance import Performance

_PREDICTION_SUFFIXES = (suffix_of("notes"), suffix_of("f0"), ".notes.json", STAGED_SUFFIX)


@dataclass(frozen=True)
class Scored:
    """One system's estimate for one piece, and how it did."""

    piece: Piece
    reference: Notes
    estimate: Performance
    marks: Marks
    curve: Curve | None = None

    @property
    def metrics(self) -> Metrics:
        """Of this piece by itself. `summarise` adds zeros for what the system gives only for others."""
        return self.marks.metrics(self.marks.given)


def score_piece(piece: Piece, reference: Performance, estimate: Performance, tolerances: Tolerances = MIREX) -> Scored:
    return Scored(piece, reference.notes, estimate, mark(reference, estimate, tolerances))


def score_result(
    piece: Piece, scores: Scores, result: Result, tolerances: Tolerances = MIREX, staged: Result | None = None
) -> Scored:
    """A model's transcription, the frame scores that it was decoded from, and what any stages made of it."""
    reference = piece.labels()
    marks = mark(reference, result, tolerances, staged=staged)
    if not reference.notes:
        return Scored(piece, reference.notes, result, marks)
    curve = Curve.of(scores.values["frame"], scores.frame_s, scores.pitches, reference.notes, scores.duration_s)
    return Scored(piece, reference.notes, result, marks, curve.over_pitches())


def model_scores(transcriber: Transcriber, pieces: Sequence[Piece], task: str) -> Iterator[tuple[Scores, Notes]]:
    for piece in _in_turn(pieces, task):
        yield transcriber.scores(piece.audio()), piece.notes()


def prediction_files(piece: Piece, folder: Path, save_scores: bool) -> list[Path]:
    """MIREX's notes and Multi-F0, all that the model and any stages found as JSON and, if wanted, raw scores."""
    suffixes = [*_PREDICTION_SUFFIXES, *([".scores.npz"] if save_scores else [])]
    return [folder / (piece.name + suffix) for suffix in suffixes]


def score_model(
    transcriber: Transcriber,
    pieces: Sequence[Piece],
    folder: Path,
    save_scores: bool = False,
    tolerances: Tolerances = MIREX,
    staging: Staging = NO_STAGES,
) -> Iterator[Scored]:
    """Write each piece's predictions into the folder, and score them."""
    for piece in _in_turn(pieces, "Testing"):
        scores, result, staged = staging.transcribe(transcriber, piece)
        for path in prediction_files(piece, folder, save_scores):
            if path.suffix == ".npz":
                write_files({path: partial(_write_scores, scores)})
            elif not path.name.endswith(STAGED_SUFFIX):
                result.save(path)
            elif staged:
                staged.save(path)
            else:
                path.unlink(missing_ok=True)  # an earlier evaluation's would pass for this one's
        yield score_result(piece, scores, result, tolerances, staged)


def score_estimates(
    folder: Estimates, estimates: Sequence[Estimate], tolerances: Tolerances = MIREX
) -> Iterator[Scored]:
    for estimate in estimates:
        reference = estimate.piece.labels()
        found = folder.read(estimate)
        marks = estimate.files.marks(reference, found, tolerances)
        yield Scored(estimate.piece, reference.notes, found, marks)


def summarise(scored: Iterable[Scored]) -> dict[str, Any]:
    """The contents of `metrics.json`: means over pieces, figures pooled over all frames, groups and pieces.

    What a system gives for any piece is asked of it for every piece that has such labels, so it cannot gain by silence.
    """
    marked: list[tuple[Piece, Marks, Metrics]] = []
    curve = None
    for one in scored:
        marked.append((one.piece, one.marks, _curve_metrics(one.curve)))
        if one.curve:
            curve = curve + one.curve if curve else one.curve
    given = {aspect for _, marks, _ in marked for aspect in marks.given}

    pieces = {}
    groups = defaultdict(list)
    lacking = defaultdict(list)
    for piece, marks, of_curve in marked:
        pieces[piece.name] = marks.metrics(given) | of_curve
        groups[piece.group].append(pieces[piece.name])
        for aspect in sorted(marks.by_aspect.keys() & given - marks.given):
            lacking[aspect].append(piece.name)

    counts = [marks.frame_counts for _, marks, _ in marked if marks.frame_counts is not None and "notes" in given]
    pooled = (frame_metrics(np.sum(counts, axis=0)) if counts else {}) | _curve_metrics(curve)
    return {
        "test": _means(pieces.values()) | {f"pooled_{name}": value for name, value in pooled.items()},
        "groups": {group: _means(rows) | {"pieces": len(rows)} for group, rows in sorted(groups.items())},
        "pieces": pieces,
        "lacking": dict(lacking),
    }


def _in_turn(pieces: Sequence[Piece], task: str) -> Iterable[Piece]:
    return tqdm(pieces, task, unit="piece", leave=False, delay=1, disable=None)


def _write_scores(scores: Scores, file: BinaryIO) -> None:
    heads: dict[str, Any] = {name: scores.values[name] for name in scores.heads}
    np.savez(file, times_s=np.arange(len(scores.values)) * scores.frame_s, pitches=scores.pitches, **heads)


def _curve_metrics(curve: Curve | None) -> Metrics:
    return {"average_precision": curve.average_precision()} if curve else {}


def _means(rows: Iterable[Metrics]) -> Metrics:
    """Each over the rows that have it."""
    values = defaultdict(list)
    for row in rows:
        for name, value in row.items():
            values[name].append(value)
    return {name: float(np.mean(listed)) for name, listed in values.items()}
