"""Choosing the decoding settings that score best on validation pieces.

The model runs once. Multi-F0 is tuned from running histograms, and notes from scores that wait on disk,
so memory does not grow with the number of pieces.
"""

import itertools
import tempfile
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any, Literal

import numpy as np

from amt.decoding import Decoding
from amt.decoding.frames import FrameDecoder
from amt.decoding.notes import NoteDecoder
from amt.inference.transcriber import Scores
from amt.metrics import ratio
from amt.metrics.curves import THRESHOLDS, Curve
from amt.metrics.notes import note_metrics
from amt.music.grid import frame_times, piano_roll
from amt.music.notes import Notes
from amt.settings import call

_ROUNDS = 3
_NEIGHBOURS = 2  # semitones on each side that share in a pitch's own threshold


class FrameTuner:
    """Maximises the mean over pieces of MIREX accuracy, over every threshold and a grid of smoothers."""

    def __init__(self, grid: Mapping[str, Sequence[float]] | None = None, per_pitch: bool = False) -> None:
        keys = list(grid or {})
        settings = [dict(zip(keys, values, strict=True)) for values in itertools.product(*(grid or {}).values())]
        self.candidates: list[FrameDecoder] = [call(FrameDecoder, "decoder.frames", **one) for one in settings]
        self.per_pitch, self.pieces = per_pitch, 0
        self._accuracy = np.zeros((len(settings), len(THRESHOLDS)))
        self._gains: list[Any] = [0.0] * len(settings)

    def add(self, scores: Scores, reference: Notes) -> None:
        self.pieces += 1
        for index, decoder in enumerate(self.candidates):
            smooth = decoder.smooth(scores.values[:, 0], scores.frame_s)
            curve = Curve.of(smooth, scores.frame_s, scores.pitches, reference, scores.duration_s)
            accuracy = curve.accuracy()
            self._accuracy[index] += accuracy
            if self.per_pitch:
                # What each pitch adds to this piece's accuracy, to first order about the best single threshold.
                cells = max(curve.true + curve.false_alarms[:, accuracy.argmax()].sum(), 1)
                self._gains[index] += (curve.hits - accuracy.max() * curve.false_alarms) / cells

    def best(self) -> tuple[FrameDecoder, float]:
        """The decoder, and its accuracy with a single threshold."""
        index = int(self._accuracy.max(axis=1).argmax())
        accuracy = self._accuracy[index]
        ties = np.flatnonzero(accuracy == accuracy.max())
        chosen = ties[len(ties) // 2]
        if self.per_pitch:
            gains = self._gains[index]
            pooled = np.stack(
                [gains[max(row - _NEIGHBOURS, 0) : row + _NEIGHBOURS + 1].sum(axis=0) for row in range(len(gains))]
            )
            # The pull towards the common threshold decides for pitches that validation rarely plays.
            pull = 2e-7 * self.pieces * (np.arange(len(THRESHOLDS)) - chosen) ** 2
            chosen = (pooled + gains - pull).argmax(axis=1)
        return replace(self.candidates[index], threshold=THRESHOLDS[chosen].tolist()), float(
            accuracy.max() / max(self.pieces, 1)
        )


def _note_score(reference: Notes, estimate: Notes) -> float:
    """The mean of note F1 without and with offsets; the first alone would leave the ends of notes untuned."""
    metrics = note_metrics(reference, estimate)
    return (metrics["note_f1"] + metrics["note_offset_f1"]) / 2


def _frame_accuracy(reference: Notes, estimate: Notes) -> float:
    times_s = frame_times(max(reference.end_s, estimate.end_s))
    truth, found = piano_roll(reference, times_s), piano_roll(estimate, times_s)
    return ratio(int(np.count_nonzero(truth & found)), int(np.count_nonzero(truth | found)))


class Tuner:
    """Built from a `decoder` config, whose lists are the values to try."""

    def __init__(
        self,
        frames: Mapping[str, Sequence[float]],
        notes: Mapping[str, Sequence[float]],
        per_pitch: bool = False,
        from_onsets: bool | Literal["always"] = False,
    ) -> None:
        self._from_onsets = from_onsets
        frames, notes = (
            {key: np.atleast_1d(values).tolist() for key, values in grid.items()} for grid in (frames, notes)
        )
        self._frames, self._note_grid = FrameTuner(frames, per_pitch), notes
        for key, values in notes.items():
            for value in values:
                call(NoteDecoder, "decoder.notes", **{key: value})

    def tune(self, pieces: Iterable[tuple[Scores, Notes]]) -> tuple[Decoding, dict[str, float]]:
        """The best settings, and what they score."""
        with tempfile.TemporaryDirectory(prefix="amt-tuning-") as folder:
            stored: list[tuple[Path, Scores]] = []
            for scores, reference in pieces:
                self._frames.add(scores, reference)
                path = Path(folder, f"{len(stored)}.npz")
                np.savez(path, values=scores.values[:, :2], reference=reference.table)
                stored.append((path, replace(scores, values=scores.values[:0].copy())))

            def reread() -> Iterator[tuple[Scores, Notes]]:
                for path, scores in stored:
                    with np.load(path) as arrays:
                        yield replace(scores, values=arrays["values"]), Notes(arrays["reference"])

            frames: FrameDecoder | NoteDecoder
            frames, accuracy = self._frames.best()
            threshold, onsets = float(np.median(frames.threshold)), stored[0][1].values.shape[1] > 1
            start = NoteDecoder(start_threshold=0.9 if onsets else threshold, hold_threshold=threshold)
            grid = {
                key: row for key, row in self._note_grid.items() if onsets or not key.startswith(("onset", "restrike"))
            }
            notes, score = _climb(start, grid, reread, _note_score)
            if self._from_onsets:
                struck = _climb(notes, grid, reread, _frame_accuracy)
                if struck[1] > accuracy or self._from_onsets == "always":
                    frames, accuracy = struck
        return Decoding(frames, notes), {
            "frame_accuracy": accuracy,
            "note_score": score,
            "score": (accuracy + score) / 2,
        }


def _climb(
    best: NoteDecoder,
    grid: Mapping[str, Sequence[float]],
    pieces: Callable[[], Iterator[tuple[Scores, Notes]]],
    rate: Callable[[Notes, Notes], float],
) -> tuple[NoteDecoder, float]:
    """Improve one setting at a time, until none helps. Each stays within the range of its values."""
    best = replace(best, **{key: min(max(getattr(best, key), min(row)), max(row)) for key, row in grid.items()})
    rated: dict[NoteDecoder, float] = {}
    for key, values in [*grid.items()] * _ROUNDS or [("", [])]:
        options = [best, *(replace(best, **{key: float(value)}) for value in values)]
        if new := [option for option in options if option not in rated]:
            table = [
                [
                    rate(reference, option.decode(scores.values, scores.frame_s, scores.pitches, scores.duration_s))
                    for option in new
                ]
                for scores, reference in pieces()
            ]
            rated.update(zip(new, np.mean(table, axis=0).tolist(), strict=True))
        best = max(options, key=rated.__getitem__)
    return best, rated[best]
