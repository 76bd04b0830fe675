"""Choosing the decoding settings that score best on validation pieces.

The model runs once. Its scores wait on disk, so memory does not grow with the number of pieces.
"""

import itertools
import tempfile
from collections.abc import Callable, Iterable, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass, field, replace
from functools import partial
from pathlib import Path
from typing import Literal

import numpy as np

from amt.decoding import Decoding
from amt.decoding.frames import FrameDecoder
from amt.decoding.notes import NoteDecoder
from amt.evaluation.thresholds import ThresholdSearch
from amt.inference.transcriber import Scores
from amt.metrics import Metrics, ratio
from amt.metrics.notes import note_metrics
from amt.metrics.tolerances import MIREX, Tolerances
from amt.music.grid import frame_times, piano_roll
from amt.music.notes import Notes
from amt.settings import call

Grid = Mapping[str, float | list[float]]
"""The values to try for some of a decoder's settings."""

_ROUNDS = 3
_HEAD_OF_SETTING = {"onset_threshold": "onset", "restrike_threshold": "onset", "offset_threshold": "offset"}


@dataclass(frozen=True)
class Tuner:
    """A `decoder` config. Every Multi-F0 threshold is tried, whatever the grids hold."""

    frames: Grid = field(default_factory=dict)
    notes: Grid = field(default_factory=dict)
    per_pitch: bool = False
    from_onsets: bool | Literal["always"] = False
    """Take Multi-F0 from a note decoder of its own where that beats a threshold, or always."""

    def __post_init__(self) -> None:
        self._smoothers()
        for key, values in _lists(self.notes).items():
            for value in values:
                call(NoteDecoder, "decoder.notes", **{key: value})

    def tune(self, pieces: Iterable[tuple[Scores, Notes]], tolerances: Tolerances = MIREX) -> tuple[Decoding, Metrics]:
        """The best settings, and what they score."""
        with stored_scores(pieces) as stored:
            return self.tune_stored(stored, tolerances)

    def tune_stored(self, stored: StoredScores, tolerances: Tolerances) -> tuple[Decoding, Metrics]:
        thresholds = ThresholdSearch(self._smoothers(), self.per_pitch)
        for scores, reference in stored:
            thresholds.add(scores, reference)
        frames: FrameDecoder | NoteDecoder
        frames, accuracy = thresholds.best()
        threshold = float(np.median(frames.threshold))
        start = NoteDecoder(start_threshold=0.9 if "onset" in stored.heads else threshold, hold_threshold=threshold)
        grid = {
            key: values
            for key, values in _lists(self.notes).items()
            if _HEAD_OF_SETTING.get(key, "frame") in stored.heads
        }
        notes, note_score = _climb(start, grid, stored, partial(_note_score, tolerances=tolerances))
        if self.from_onsets:
            struck, struck_accuracy = _climb(notes, grid, stored, _frame_accuracy)
            if struck_accuracy > accuracy or self.from_onsets == "always":
                frames = struck
                accuracy = struck_accuracy
        return Decoding(frames, notes), _figures(accuracy, note_score)

    def _smoothers(self) -> list[FrameDecoder]:
        grid = _lists(self.frames)
        combinations = (dict(zip(grid, values, strict=True)) for values in itertools.product(*grid.values()))
        return [call(FrameDecoder, "decoder.frames", **settings) for settings in combinations]


class StoredScores:
    """Pieces' scores on disk, to be read again for each setting that is tried."""

    def __init__(self, folder: Path) -> None:
        self.folder = folder
        self.heads: tuple[str, ...] = ()
        self._pieces: list[tuple[Scores, Notes]] = []

    def add(self, scores: Scores, reference: Notes) -> None:
        self.heads = scores.heads
        np.save(self.folder / f"{len(self._pieces)}.npy", scores.values)
        self._pieces.append((replace(scores, values=scores.values[:0].copy()), reference))

    def __iter__(self) -> Iterator[tuple[Scores, Notes]]:
        for number, (scores, reference) in enumerate(self._pieces):
            yield replace(scores, values=np.load(self.folder / f"{number}.npy")), reference


@contextmanager
def stored_scores(pieces: Iterable[tuple[Scores, Notes]]) -> Iterator[StoredScores]:
    with tempfile.TemporaryDirectory(prefix="amt-tuning-") as folder:
        stored = StoredScores(Path(folder))
        for scores, reference in pieces:
            stored.add(scores, reference)
        yield stored


def tuning_figures(metrics: Metrics) -> Metrics:
    """What tuning aims at, from the metrics of the tuned decoding."""
    return _figures(metrics["frame_accuracy"], _mean_f1(metrics))


def _figures(frame_accuracy: float, note_score: float) -> Metrics:
    return {"frame_accuracy": frame_accuracy, "note_score": note_score, "score": (frame_accuracy + note_score) / 2}


def _lists(grid: Grid) -> dict[str, list[float]]:
    return {key: np.atleast_1d(values).tolist() for key, values in grid.items()}


def _note_score(reference: Notes, estimate: Notes, tolerances: Tolerances) -> float:
    return _mean_f1(note_metrics(reference, estimate, tolerances))


def _mean_f1(metrics: Metrics) -> float:
    """The mean of note F1 without and with offsets; the first alone would leave the ends of notes untuned."""
    return (metrics["note_f1"] + metrics["note_offset_f1"]) / 2


def _frame_accuracy(reference: Notes, estimate: Notes) -> float:
    times_s = frame_times(max(reference.end_s, estimate.end_s))
    truth = piano_roll(reference, times_s)
    found = piano_roll(estimate, times_s)
    return ratio(int(np.count_nonzero(truth & found)), int(np.count_nonzero(truth | found)))


def _climb(
    start: NoteDecoder, grid: Mapping[str, list[float]], pieces: StoredScores, rate: Callable[[Notes, Notes], float]
) -> tuple[NoteDecoder, float]:
    """Improve one setting at a time, for a few rounds. Each stays within the range of its values."""
    ratings: dict[NoteDecoder, float] = {}

    def best_of(decoders: list[NoteDecoder]) -> NoteDecoder:
        new = [decoder for decoder in decoders if decoder not in ratings]
        table = []
        for scores, reference in pieces if new else ():
            found = (one.decode(scores.values, scores.frame_s, scores.pitches, scores.duration_s) for one in new)
            table.append([rate(reference, notes) for notes in found])
        if new:
            ratings.update(zip(new, np.mean(table, axis=0).tolist(), strict=True))
        return max(decoders, key=ratings.__getitem__)

    within = {key: float(np.clip(getattr(start, key), min(values), max(values))) for key, values in grid.items()}
    best = best_of([replace(start, **within)])
    for _ in range(_ROUNDS):
        for key, values in grid.items():
            best = best_of([best, *(replace(best, **{key: float(value)}) for value in values)])
    return best, ratings[best]
