"""Scoring Multi-F0 and Note Tracking files against a data set's labels."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
from tqdm import tqdm

from amt.data.pieces import Piece
from amt.evaluation.estimates import Estimate, Estimates
from amt.files.atomic import replacing
from amt.files.naming import format_of
from amt.formats import read_notes, suffix_of
from amt.formats.multi_f0 import read_multi_f0
from amt.inference.transcriber import Scores, Transcriber
from amt.metrics.curves import Curve
from amt.metrics.frames import frame_counts, frame_metrics
from amt.metrics.notes import note_metrics
from amt.music.grid import MultiF0, frame_times
from amt.music.notes import Notes


@dataclass(frozen=True)
class Scored:
    """One system's estimate for one piece, and how it did."""

    piece: Piece
    reference: Notes
    notes: Notes
    frames: MultiF0
    counts: np.ndarray
    metrics: dict[str, float]
    curve: Curve | None


def score_files(
    piece: Piece, reference: Notes, notes: Notes | None, frames: MultiF0 | None, curve: Curve | None = None
) -> Scored:
    """Where one of the two formats is missing it is translated from the other (thesis 6.2).

    Frames are compared up to the end of the last reference or estimated note: every 10 ms or, where the labels
    are Multi-F0, at their times.
    """
    if notes is None:
        notes = frames.to_notes() if frames else Notes()
    times_s = frame_times(max(reference.end_s, notes.end_s))
    truth = _labelled_frames(piece, notes.end_s) or MultiF0.from_notes(reference, times_s)
    counts = frame_counts(truth, frames or MultiF0.from_notes(notes, truth.times_s))
    frames = frames.at(times_s) if frames else MultiF0.from_notes(notes, times_s)
    metrics = frame_metrics(counts) | note_metrics(reference, notes)
    if curve:
        metrics["average_precision"] = curve.average_precision()
    return Scored(piece, reference, notes, frames, counts, metrics, curve)


def _labelled_frames(piece: Piece, until_s: float) -> MultiF0 | None:
    """Multi-F0 labels as they are written. As notes they are rounded to semitones."""
    match piece.label_files:
        case [path] if format_of(path) == "f0":
            return read_multi_f0(path).extended(until_s)
    return None


def prediction_files(piece: Piece, folder: Path, save_scores: bool) -> list[Path]:
    """Notes, Multi-F0 and, if wanted, raw scores."""
    suffixes = [suffix_of("notes"), suffix_of("f0"), *([".scores.npz"] if save_scores else [])]
    return [folder / (piece.name + suffix) for suffix in suffixes]


def model_scores(transcriber: Transcriber, pieces: Sequence[Piece], task: str) -> Iterator[tuple[Scores, Notes]]:
    for piece in tqdm(pieces, task, unit="piece", leave=False, delay=1, disable=None):
        yield transcriber.scores(piece.audio()), piece.notes()


def score_model(
    transcriber: Transcriber, pieces: Sequence[Piece], folder: Path, save_scores: bool = False
) -> Iterator[Scored]:
    """Write each piece's predictions into the folder, and score the files as written."""
    for piece, (scores, reference) in zip(pieces, model_scores(transcriber, pieces, "Testing"), strict=True):
        result = scores.decode(transcriber.decoding)
        notes_path, f0_path, *scores_paths = prediction_files(piece, folder, save_scores)
        result.save(notes_path)
        result.save(f0_path)
        for path in scores_paths:
            with replacing(path) as scratch, open(scratch, "wb") as file:
                heads: dict[str, Any] = dict(
                    zip(transcriber.signature.heads, scores.values.swapaxes(0, 1), strict=True)
                )
                np.savez(file, times_s=np.arange(len(scores.values)) * scores.frame_s, pitches=scores.pitches, **heads)
        curve = Curve.of(
            scores.values[:, 0], scores.frame_s, scores.pitches, reference, scores.duration_s
        ).over_pitches()
        yield score_files(piece, reference, read_notes(notes_path, "hz", "s"), read_multi_f0(f0_path), curve)


def score_estimates(folder: Estimates, estimates: Sequence[Estimate]) -> Iterator[Scored]:
    for estimate in estimates:
        notes = folder.read(estimate.notes) if estimate.notes else None
        frames = read_multi_f0(estimate.frames) if estimate.frames else None
        yield score_files(estimate.piece, estimate.piece.notes(), notes, frames)


def summarise(scored: Iterable[Scored]) -> dict[str, Any]:
    """The contents of `metrics.json`: means over pieces, figures pooled over all frames, groups and pieces."""
    pieces, groups = {}, defaultdict(list)
    counts, curve = np.zeros(5, dtype=np.int64), None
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


def _means(rows: list[dict[str, float]]) -> dict[str, float]:
    return {name: float(np.mean([row[name] for row in rows])) for name in rows[0]}
