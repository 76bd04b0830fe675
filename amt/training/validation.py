"""Watching the validation pieces during training."""

from collections.abc import Sequence
from functools import reduce
from operator import add
from typing import Any

import lightning
import numpy as np
from lightning.pytorch.loggers import TensorBoardLogger
from torch import distributed

from amt.data.cache import Cache
from amt.data.pieces import Piece
from amt.decoding import Decoding
from amt.decoding.notes import NoteDecoder
from amt.inference.transcriber import Scores, Transcriber
from amt.metrics.curves import THRESHOLDS, Curve
from amt.metrics.notes import note_metrics
from amt.models.base import Model
from amt.music.grid import piano_roll
from amt.music.notes import Notes
from amt.music.pitch import CONCERT_A_HZ
from amt.runtime.torch_scorer import TorchScorer

_ONSET_THRESHOLDS = (0.3, 0.5, 0.7)
_PICTURE_FRAMES = 600


class Validation:
    """Scores an equal stretch from the middle of every piece, `budget_s` in all; each piece on exactly one rank.

    The score is frame accuracy at the best threshold, averaged with note F1 where the model has an onset head.
    """

    def __init__(self, pieces: Sequence[Piece], cache: Cache, budget_s: float) -> None:
        self.pieces, self.cache = pieces, cache
        self.samples = round(max(budget_s / len(pieces), 10) * cache.sample_rate)

    def run(self, model: Model, trainer: lightning.Trainer) -> dict[str, float]:
        transcriber = Transcriber(TorchScorer(model, trainer.strategy.root_device), Decoding())
        rows, picture = [], None
        for piece in self.pieces[trainer.global_rank :: trainer.world_size]:
            scores, reference = self._excerpt(transcriber, piece)
            curve = Curve.of(scores.values[:, 0], scores.frame_s, scores.pitches, reference, scores.duration_s)
            rows.append((curve.over_pitches(), _note_f1s(scores, reference)))
            picture = _picture(scores, reference) if picture is None else picture
        if trainer.world_size > 1:
            shares: list[Any] = [None] * trainer.world_size
            distributed.all_gather_object(shares, rows)
            rows = [row for share in shares for row in share]

        accuracy = np.mean([curve.accuracy() for curve, _ in rows], axis=0)
        pooled = reduce(add, (curve for curve, _ in rows))
        headline = {"frame_accuracy": float(accuracy.max())}
        if "onset" in model.signature.heads:
            headline["note_f1"] = float(np.mean([f1s for _, f1s in rows], axis=0).max())
        metrics = headline | {
            "score": float(np.mean(list(headline.values()))),
            "threshold": float(THRESHOLDS[accuracy.argmax()]),
            "average_precision": pooled.average_precision(),
        }
        if isinstance(trainer.logger, TensorBoardLogger) and trainer.is_global_zero:
            trainer.logger.log_metrics({f"valid/{name}": value for name, value in metrics.items()}, trainer.global_step)
            board = trainer.logger.experiment
            board.add_image("valid/piano_roll", picture, trainer.global_step, dataformats="HWC")
            at = np.searchsorted(THRESHOLDS, np.linspace(0, 1, 127)).clip(max=len(THRESHOLDS) - 1)
            hits, false = pooled.hits[0, at], pooled.false_alarms[0, at]
            columns = (hits, false, false[0] - false, pooled.true - hits, pooled.precision()[at], pooled.recall()[at])
            board.add_pr_curve_raw("valid/precision_recall", *columns, trainer.global_step)
        return metrics

    def _excerpt(self, transcriber: Transcriber, piece: Piece) -> tuple[Scores, Notes]:
        samples, rate = self.cache.samples(piece), self.cache.sample_rate
        start = max(len(samples) - self.samples, 0) // 2
        scores = transcriber.scores((samples[start : start + self.samples], rate), tuning_hz=CONCERT_A_HZ)
        return scores, self.cache.notes(piece).excerpt(start / rate, start / rate + scores.duration_s).clip(
            scores.duration_s
        )


def _note_f1s(scores: Scores, reference: Notes) -> list[float]:
    decoders = [NoteDecoder(threshold, threshold, 0.9) for threshold in _ONSET_THRESHOLDS if scores.values.shape[1] > 1]
    estimates = (
        decoder.decode(scores.values, scores.frame_s, scores.pitches, scores.duration_s) for decoder in decoders
    )
    return [note_metrics(reference, notes)["note_f1"] for notes in estimates]


def _picture(scores: Scores, reference: Notes) -> np.ndarray:
    """White where both agree, green for the truth alone, magenta for the estimate alone."""
    estimate = scores.values[:_PICTURE_FRAMES, 0]
    truth = piano_roll(reference, np.arange(len(estimate)) * scores.frame_s, scores.pitches)
    return np.stack([estimate, truth, estimate], axis=2).swapaxes(0, 1)[::-1].repeat(3, axis=0)
