"""The task of saying who plays each note."""

from collections.abc import Mapping, Sequence

import numpy as np
import torch
from torch import Tensor
from torch.nn import functional as F

from amt.data.batches import Batch
from amt.data.mishearing import heard_rightly
from amt.data.part_targets import PartTargets
from amt.data.pieces import Piece
from amt.evaluation import eligibility
from amt.evaluation.staging import true_programs
from amt.inference.scorer import Scorer
from amt.inference.tape import Tape
from amt.metrics import Metrics
from amt.metrics.instruments import instrument_metrics, stream_metrics
from amt.music.notes import Notes
from amt.music.performance import Performance
from amt.stages.parts import with_parts
from amt.stages.parts.evidence import Evidence
from amt.stages.parts.hearing import hear
from amt.training.tasks.stage import StageTask

_SMOOTHING = 0.03
_SHARPNESS = 8.0  # from the cosine of two voiceprints to the logit that one player has both
_NEUTRAL_COSINE = 0.5


class PartTask(StageTask):
    """It is scored on the true notes, so that no note model bears on which weights are kept."""

    outputs = ("instrument", "lines", "seat", "voiceprint")
    wanted_labels = "notes that are all labelled with instruments"

    def is_labelled(self, labels: Performance) -> bool:
        return bool(labels.notes) and bool(labels.notes.instrument.all())

    def scorable(self, pieces: Sequence[Piece]) -> list[Piece]:
        return eligibility.with_notes(pieces, self.cache.labels)

    def targets(self) -> PartTargets:
        return PartTargets(self.model.signature)

    def losses(self, batch: Sequence[Tensor]) -> Mapping[str, Tensor]:
        samples, targets = self.batches.augmented(Batch(*batch))
        answers = self.model.of_notes(samples, targets["notes"], self.model.margin_frames)
        logits = {name: answer.float() for name, answer in answers.items()}
        seat_errors = F.binary_cross_entropy_with_logits(logits["seat"], targets["seat"], reduction="none")
        terms = {
            "instrument": _choice_loss(logits["instrument"], targets["instrument"]),
            "lines": _choice_loss(logits["lines"], targets["lines"]),
            "seat": _mean((seat_errors * targets["seat_known"]).sum(2), targets["seat_known"].amax(2)),
            "voiceprint": _voiceprint_loss(logits["voiceprint"], targets["player"]),
        }
        return {name: self.settings.loss.heads.get(name, 1.0) * term for name, term in terms.items()}

    def figures(self, scorer: Scorer, pieces: Sequence[Piece]) -> Metrics:
        rows = [self._figures(scorer, piece) for piece in pieces]
        means = {name: float(np.mean([row[name] for row in rows])) for name in rows[0]}
        return means | {"score": float(np.mean(list(means.values())))}

    def _figures(self, scorer: Scorer, piece: Piece) -> Metrics:
        labels = self.cache.labels(piece)
        true = labels.notes
        given = Performance(Notes(heard_rightly(true).notes))
        with Tape.of(self.cache.samples(piece)) as tape:
            evidence = Evidence.of(given.notes, hear(scorer, given, tape))
        found = with_parts(given, evidence, ()).notes
        told = with_parts(given, evidence, true_programs(labels) or ()).notes
        return {
            "instrument_f1": instrument_metrics(true, found)["instrument_f1"],
            "stream_f1": stream_metrics(true, found)["stream_f1"],
            "told_instrument_f1": instrument_metrics(true, told)["instrument_f1"],
        }


def _choice_loss(logits: Tensor, chances: Tensor) -> Tensor:
    """Cross-entropy, over the notes whose `chances` are not all zero."""
    smoothed = chances * (1 - _SMOOTHING) + _SMOOTHING / chances.shape[2]
    return _mean(-(smoothed * logits.log_softmax(2)).sum(2), chances.sum(2))


def _voiceprint_loss(voiceprints: Tensor, player: Tensor) -> Tensor:
    """Over the pairs of an excerpt's notes. Those of one player weigh as much in all as the others."""
    unit = F.normalize(voiceprints, dim=2)
    logits = _SHARPNESS * ((unit @ unit.mT).float() - _NEUTRAL_COSINE)
    known = (player > 0) & (player.mT > 0)
    same = player == player.mT
    together = _mean(F.softplus(-logits).flatten(1), (known & same).flatten(1).float())
    apart = _mean(F.softplus(logits).flatten(1), (known & ~same).flatten(1).float())
    return (together + apart) / 2


def _mean(losses: Tensor, weights: Tensor) -> Tensor:
    """Of `[excerpts, items]`. An excerpt counts by the root of its number of items, or pianos would drown the rest."""
    weights = weights / torch.sqrt(weights.sum(1, keepdim=True) + 1)
    return (losses * weights).sum() / (weights.sum() + 1e-6)
