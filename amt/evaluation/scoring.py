"""Scoring transcriptions against a data set's labels."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path
from typing import Any, BinaryIO

import numpy as np
from tqdm import tqdm

from amt.data.pieces import Piece
from amt.evaluation.estimates import Estimate, Estimates
from amt.files.atomic import write_files
from amt.formats import read_performance, suffix_of
from amt.inference.transcriber import Scores, Transcriber
from amt.metrics.curves import Curve
from amt.metrics.frames import frame_counts, frame_metrics
from amt.metrics.notes import note_metrics
from amt.music.grid import MultiF0, frame_times
from amt.music.notes import Notes
from amt.music.performance import Performance


@dataclass(frozen=True)
class Scored:
    """One system's estimate for one piece, and how it did."""

    piece: Piece
    reference: Notes
    frames: MultiF0
    """The estimate's, every 10 ms."""
    counts: np.ndarray
    metrics: dict[str, float]
    curve: Curve | None


def score_piece(piece: Piece, reference: Performance, estimate: Performance, curve: Curve | None = None) -> Scored:
    """Frames are compared up to the end of the last note: every 10 ms or, in Multi-F0 labels, at their times."""
    times_s = frame_times(max(reference.notes.end_s, estimate.notes.end_s))
    if reference.frames:
        truth = reference.frames.extended(estimate.notes.end_s)
    else:
        truth = MultiF0.from_notes(reference.notes, times_s)
    found = estimate.frames or MultiF0.from_notes(estimate.notes, truth.times_s)
    counts = frame_counts(truth, found)
    metrics = frame_metrics(counts) | note_metrics(reference.notes, estimate.notes)
    if curve:
        metrics["average_precision"] = curve.average_precision()
    return Scored(piece, reference.notes, found.at(times_s), counts, metrics, curve)


def model_scores(transcriber: Transcriber, pieces: Sequence[Piece], task: str) -> Iterator[tuple[Scores, Notes]]:
    for piece in _in_turn(pieces, task):
        yield transcriber.scores(piece.audio()), piece.notes()


def prediction_files(piece: Piece, folder: Path, save_scores: bool) -> list[Path]:
    """Notes, Multi-F0 and, if wanted, raw scores."""
    suffixes = [suffix_of("notes"), suffix_of("f0"), *([".scores.npz"] if save_scores else [])]
    return [folder / (piece.name + suffix) for suffix in suffixes]


def score_model(
    transcriber: Transcriber, pieces: Sequence[Piece], folder: Path, save_scores: bool = False
) -> Iterator[Scored]:
    """Write each piece's predictions into the folder, and score the files as written."""
    for piece in _in_turn(pieces, "Testing"):
        reference = piece.labels()
        scores = transcriber.scores(piece.audio())
        result = scores.decode(transcriber.decoding)
        notes_path, f0_path, *scores_paths = prediction_files(piece, folder, save_scores)
        result.save(notes_path)
        result.save(f0_path)
        write_files(dict.fromkeys(scores_paths, partial(_write_scores, scores)))
        written = replace(read_performance(notes_path, "hz", "s"), frames=read_performance(f0_path).frames)
        curve = Curve.of(scores.values["frame"], scores.frame_s, scores.pitches, reference.notes, scores.duration_s)
        yield score_piece(piece, reference, written, curve.over_pitches())


def score_estimates(folder: Estimates, estimates: Sequence[Estimate]) -> Iterator[Scored]:
    for estimate in estimates:
        yield score_piece(estimate.piece, estimate.piece.labels(), folder.read(estimate))


def summarise(scored: Iterable[Scored]) -> dict[str, Any]:
    """The contents of `metrics.json`: means over pieces, figures pooled over all frames, groups and pieces."""
    pieces = {}
    groups = defaultdict(list)
    counts = np.zeros(5, dtype=np.int64)
    curve = None
    for one in scored:
        pieces[one.piece.name] = one.metrics
        groups[one.piece.group].append(one.metrics)
        counts += one.counts
        curve = curve + one.curve if curve and one.curve else one.curve
    pooled = frame_metrics(counts) | ({"average_precision": curve.average_precision()} if curve else {})
    return {
        "test": _means(list(pieces.values())) | {f"pooled_{name}": value for name, value in pooled.items()},
        "groups": {group: _means(rows) | {"pieces": len(rows)} for group, rows in sorted(groups.items())},
        "pieces": pieces,
    }


def _in_turn(pieces: Sequence[Piece], task: str) -> Iterable[Piece]:
    return tqdm(pieces, task, unit="piece", leave=False, delay=1, disable=None)


def _write_scores(scores: Scores, file: BinaryIO) -> None:
    heads: dict[str, Any] = {name: scores.values[name] for name in scores.heads}
    np.savez(file, times_s=np.arange(len(scores.values)) * scores.frame_s, pitches=scores.pitches, **heads)


def _means(rows: list[dict[str, float]]) -> dict[str, float]:
    return {name: float(np.mean([row[name] for row in rows])) for name in rows[0]}
