"""Heads: a network's named outputs. Each says here what it runs along, what it should give and what an error costs.

Logits and targets are `[batch, frames, width]`, and a score is the sigmoid of a logit. The four built-in heads are
decoded together, by name and as a stream, in `amt.decoding`. Any other head brings its own `decode`, or only helps
training.
"""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Literal

import numpy as np
import torch
from torch import Tensor
from torch.nn import functional as F

from amt.errors import AmtError
from amt.music.events import DRUMS
from amt.music.frames import Frames
from amt.music.performance import Performance
from amt.settings import Amount

Named = Mapping[str, Tensor]
"""A tensor for each head."""

# Levelling hides how loud a whole excerpt was played, so this share of its velocities' common error is left out.
_FORGIVEN = 0.8


@dataclass(frozen=True)
class LossWeights:
    """The loss is a sum of terms with these weights. Those named `positive` multiply the cost of a miss."""

    cross_entropy: Amount = 1.0
    mirex: Amount = 0.0
    positive: Amount = 1.0
    onset: Amount = 1.0
    onset_positive: Amount = 1.0
    offset: Amount = 1.0
    offset_positive: Amount = 1.0
    velocity: Amount = 0.01
    heads: dict[str, Amount] = field(default_factory=dict)
    """For heads that are not built in, by name. Each has 1 unless it is given here."""


class Head:
    """A head of your own needs a `target`. Its loss is cross-entropy unless it has a `loss`."""

    axis: Literal["pitches", "drums", "none"] = "pitches"
    """One output a frame for each pitch, for each of `amt.music.events.DRUMS`, or in all."""
    needs: tuple[str, ...] = ("notes",)
    """The tables of the labels that `target` reads. Training refuses pieces for which one is unknown."""

    def __init__(self, name: str) -> None:
        self.name = name
        if self.axis not in ("pitches", "drums", "none"):
            raise AmtError(f"the head {name}: its axis must be pitches, drums or none, not {self.axis!r}")

    def width(self, pitches: range) -> int:
        return {"pitches": len(pitches), "drums": len(DRUMS), "none": 1}[self.axis]

    def target(self, labels: Performance, frames: Frames) -> np.ndarray:
        """`[frames, width]`. Where two excerpts are mixed, the larger of their targets holds."""
        raise AmtError(f"the head {self.name} needs a method target(self, labels, frames)")

    def loss(self, logits: Tensor, target: Tensor) -> Tensor:
        return cross_entropy(logits, target)

    def loss_terms(self, logits: Tensor, targets: Named, weights: LossWeights) -> dict[str, Tensor]:
        """This head's weighted terms, by the names under which they are logged."""
        return {self.name: weights.heads.get(self.name, 1.0) * self.loss(logits, targets[self.name])}

    def decode(self, scores: np.ndarray, frames: Frames, found: Performance) -> Performance:
        """Add to the notes that were `found` what a whole recording's scores `[frames, width]` say."""
        return found

    @property
    def decodes(self) -> bool:
        return type(self).decode is not Head.decode


class Frame(Head):
    """Whether a pitch sounds. It gives Multi-F0, and holds notes."""

    def target(self, labels: Performance, frames: Frames) -> np.ndarray:
        notes = labels.notes
        return frames.cover(notes.onset_s, notes.offset_s, frames.column(notes.pitch))

    def loss_terms(self, logits: Tensor, targets: Named, weights: LossWeights) -> dict[str, Tensor]:
        terms = {"frame": weights.cross_entropy * cross_entropy(logits, targets["frame"], weights.positive)}
        if weights.mirex:
            terms["mirex"] = weights.mirex * (1 - _soft_accuracy(logits.sigmoid(), targets["frame"]))
        return terms


class Onset(Head):
    """Whether a note starts."""

    def target(self, labels: Performance, frames: Frames) -> np.ndarray:
        return frames.peaks(labels.notes.onset_s, frames.column(labels.notes.pitch))

    def loss_terms(self, logits: Tensor, targets: Named, weights: LossWeights) -> dict[str, Tensor]:
        return {"onset": weights.onset * cross_entropy(logits, targets["onset"], weights.onset_positive)}


class Offset(Head):
    """Whether a note stops sounding."""

    def target(self, labels: Performance, frames: Frames) -> np.ndarray:
        return frames.peaks(labels.notes.offset_s, frames.column(labels.notes.pitch))

    def loss_terms(self, logits: Tensor, targets: Named, weights: LossWeights) -> dict[str, Tensor]:
        return {"offset": weights.offset * cross_entropy(logits, targets["offset"], weights.offset_positive)}


class Velocity(Head):
    """How hard a note is struck, as a share of 127. It counts only around onsets whose velocity is known."""

    def target(self, labels: Performance, frames: Frames) -> np.ndarray:
        notes = labels.notes
        return frames.values(notes.onset_s, notes.velocity / 127, frames.column(notes.pitch))

    def loss_terms(self, logits: Tensor, targets: Named, weights: LossWeights) -> dict[str, Tensor]:
        known = (targets["velocity"] > 0).float()
        counts = known * targets["onset"] if "onset" in targets else known
        errors = logits.sigmoid() - targets["velocity"]
        common = (errors * counts).sum((1, 2), keepdim=True) / (counts.sum((1, 2), keepdim=True) + 1e-6)
        mean_error = ((errors - _FORGIVEN * common).abs() * counts).sum() / (counts.sum() + 1)
        return {"velocity": weights.velocity * mean_error}


def cross_entropy(logits: Tensor, target: Tensor, positive: float = 1.0) -> Tensor:
    return (positive * target * F.softplus(-logits) + (1 - target) * F.softplus(logits)).mean()


def _soft_accuracy(scores: Tensor, target: Tensor) -> Tensor:
    """TP / (TP + FP + FN) over the batch, with probabilities in place of decisions (thesis equation 43)."""
    hits = torch.sum(scores * target)
    return hits / (scores.sum() + target.sum() - hits + 1e-6)
