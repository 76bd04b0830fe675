"""Losses over logits and targets `[batch, frames, heads, pitches]`; see `amt.data.targets`."""

from dataclasses import dataclass

from torch import Tensor
from torch.nn import functional as F

# Levelling hides how loud a whole excerpt was played, so this share of its velocities' common error is left out.
_FORGIVEN = 0.8


@dataclass(frozen=True)
class Loss:
    """A sum of terms, each with a weight.

    `positive` and `onset_positive` multiply the cross-entropy of sounding frames and of onsets. `mirex` weighs
    1 - TP / (TP + FP + FN) over the batch, with probabilities in place of decisions (thesis equation 43).
    """

    cross_entropy: float = 1.0
    mirex: float = 0.0
    positive: float = 1.0
    onset: float = 1.0
    onset_positive: float = 1.0
    velocity: float = 0.01

    def __call__(self, logits: Tensor, targets: Tensor) -> Tensor:
        logits = logits.float()
        frames, truth = logits[:, :, 0], targets[:, :, 0]
        loss = self.cross_entropy * _cross_entropy(frames, truth, self.positive)
        if self.mirex:
            scores = frames.sigmoid()
            hits = (scores * truth).sum()
            loss = loss + self.mirex * (1 - hits / (scores.sum() + truth.sum() - hits + 1e-6))
        if logits.shape[2] > 1:
            loss = loss + self.onset * _cross_entropy(logits[:, :, 1], targets[:, :, 1], self.onset_positive)
        if logits.shape[2] > 2:
            weights = targets[:, :, 1] * (targets[:, :, 2] > 0)
            errors = logits[:, :, 2].sigmoid() - targets[:, :, 2]
            common = (errors * weights).sum((1, 2), keepdim=True) / (weights.sum((1, 2), keepdim=True) + 1e-6)
            loss = loss + self.velocity * ((errors - _FORGIVEN * common).abs() * weights).sum() / (weights.sum() + 1)
        return loss


def _cross_entropy(logits: Tensor, targets: Tensor, positive: float) -> Tensor:
    return (positive * targets * F.softplus(-logits) + (1 - targets) * F.softplus(logits)).mean()
