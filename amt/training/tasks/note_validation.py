"""Watching the validation pieces while a note model trains."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import reduce
from operator import add
from typing import Any

import lightning
import numpy as np
import torch
from lightning.pytorch.loggers import TensorBoardLogger

from amt.data.cache import Cache
from amt.data.pieces import Piece
from amt.data.targets import Excerpt, Targets
from amt.decoding import Decoding
from amt.decoding.notes import NoteDecoder
from amt.inference.transcriber import Scores, Transcriber
from amt.metrics.curves import THRESHOLDS, Curve
from amt.metrics.notes import note_metrics
from amt.models.base import Model
from amt.models.heads import LossWeights
from amt.music.grid import piano_roll
from amt.music.notes import Notes
from amt.music.pitch import CONCERT_A_HZ
from amt.runtime.torch_scorer import TorchScorer

_ONSET_THRESHOLDS = (0.3, 0.5, 0.7)
_LEAST_EXCERPT_S = 10
_PICTURE_FRAMES = 600


@dataclass(frozen=True)
class _Rated:
    """How one piece did."""

    curve: Curve
    note_f1s: list[float]
    """At each of the onset thresholds."""
    losses: dict[str, float]


class NoteValidation:
    """Scores an equal stretch from the middle of every piece, `budget_s` in all; each piece on exactly one rank.

    The score is frame accuracy at the best threshold, averaged with note F1 where the model has an onset head.
    """

    def __init__(self, pieces: Sequence[Piece], cache: Cache, budget_s: float, weights: LossWeights) -> None:
        self.pieces = pieces
        self.cache = cache
        self.weights = weights
        self.samples = round(max(budget_s / len(pieces), _LEAST_EXCERPT_S) * cache.sample_rate)

    def run(self, model: Model, trainer: lightning.Trainer) -> dict[str, float]:
        transcriber = Transcriber(TorchScorer(model, trainer.strategy.root_device), Decoding())
        rated = []
        picture = None
        for piece in self.pieces[trainer.global_rank :: trainer.world_size]:
            scores, excerpt = self._listen(transcriber, piece)
            notes = excerpt.labels.notes.excerpt(excerpt.start_s, excerpt.start_s + scores.duration_s)
            notes = notes.clip(scores.duration_s)
            curve = Curve.of(scores.values["frame"], scores.frame_s, scores.pitches, notes, scores.duration_s)
            rated.append(_Rated(curve.over_pitches(), _note_f1s(scores, notes), self._losses(model, scores, excerpt)))
            picture = _picture(scores, notes) if picture is None else picture
        if trainer.world_size > 1:
            shares: list[Any] = [None] * trainer.world_size
            torch.distributed.all_gather_object(shares, rated)
            rated = [one for share in shares for one in share]

        pooled = reduce(add, (one.curve for one in rated))
        for logger in trainer.loggers:
            if isinstance(logger, TensorBoardLogger) and trainer.is_global_zero:
                logger.experiment.add_image("valid/piano_roll", picture, trainer.global_step, dataformats="HWC")
                logger.experiment.add_pr_curve_raw("valid/precision_recall", *_counts(pooled), trainer.global_step)
        return _figures(rated) | {"average_precision": pooled.average_precision()}

    def _listen(self, transcriber: Transcriber, piece: Piece) -> tuple[Scores, Excerpt]:
        samples = self.cache.samples(piece)
        rate = self.cache.sample_rate
        start = max(len(samples) - self.samples, 0) // 2
        scores = transcriber.scores((samples[start : start + self.samples], rate), tuning_hz=CONCERT_A_HZ)
        return scores, Excerpt(self.cache.labels(piece), start / rate)

    def _losses(self, model: Model, scores: Scores, excerpt: Excerpt) -> dict[str, float]:
        targets = Targets(model.heads, model.signature)
        wanted = targets.by_name(torch.from_numpy(targets.of([excerpt], len(scores.values))))
        logits = {name: torch.tensor(scores.values[name][None]).logit(eps=1e-7) for name in scores.heads}
        return {name: float(term) for name, term in model.loss_terms(logits, wanted, self.weights).items()}


def _figures(rated: Sequence[_Rated]) -> dict[str, float]:
    accuracy = np.mean([one.curve.accuracy() for one in rated], axis=0)
    figures = {"frame_accuracy": float(accuracy.max())}
    if rated[0].note_f1s:
        figures["note_f1"] = float(np.mean([one.note_f1s for one in rated], axis=0).max())
    figures["score"] = float(np.mean(list(figures.values())))
    figures["threshold"] = float(THRESHOLDS[accuracy.argmax()])
    terms = {f"loss_{name}": float(np.mean([one.losses[name] for one in rated])) for name in rated[0].losses}
    return figures | terms | {"loss": sum(terms.values())}


def _note_f1s(scores: Scores, reference: Notes) -> list[float]:
    f1s = []
    for threshold in _ONSET_THRESHOLDS if "onset" in scores.heads else ():
        decoder = NoteDecoder(onset_threshold=threshold, restrike_threshold=threshold, start_threshold=0.9)
        notes = decoder.decode(scores.values, scores.frame_s, scores.pitches, scores.duration_s)
        f1s.append(note_metrics(reference, notes)["note_f1"])
    return f1s


def _counts(curve: Curve) -> tuple[np.ndarray, ...]:
    """As TensorBoard has them: true and false positives, true and false negatives, precision and recall."""
    at = np.searchsorted(THRESHOLDS, np.linspace(0, 1, 127)).clip(max=len(THRESHOLDS) - 1)
    hits = curve.hits[0, at]
    false = curve.false_alarms[0, at]
    return hits, false, false[0] - false, curve.true - hits, curve.precision()[at], curve.recall()[at]


def _picture(scores: Scores, reference: Notes) -> np.ndarray:
    """White where both agree, green for the truth alone, magenta for the estimate alone."""
    estimate = scores.values["frame"][:_PICTURE_FRAMES]
    truth = piano_roll(reference, np.arange(len(estimate)) * scores.frame_s, scores.pitches)
    return np.stack([estimate, truth, estimate], axis=2).swapaxes(0, 1)[::-1].repeat(3, axis=0)
