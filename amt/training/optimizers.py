"""Optimisers and the learning-rate schedule."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from typing import Any

import torch
from torch import Tensor, nn

from amt.errors import AmtError


class Muon(torch.optim.AdamW):
    """Muon (Jordan et al. 2024) for weight matrices and kernels, and AdamW for the rest.

    Muon replaces a matrix's momentum by the nearest orthogonal matrix, scaled to the size of an Adam update.
    Torch's own takes two-dimensional weights only, works in bfloat16, and would be a second optimiser.
    """

    def __init__(self, parameters: Iterable[nn.Parameter], lr: float, weight_decay: float) -> None:
        weights = list(parameters)
        matrices = [weight for weight in weights if weight.ndim > 1 and min(len(weight), weight[0].numel()) >= 8]
        others = [weight for weight in weights if not any(weight is matrix for matrix in matrices)]
        groups: list[dict[str, Any]] = [{"params": others, "weight_decay": 0.0}, {"params": matrices}]
        super().__init__(groups, lr=lr, betas=(0.9, 0.98), weight_decay=weight_decay, foreach=True)

    @torch.no_grad()
    def step(self, closure: Callable[[], Any] | None = None) -> Any:
        with torch.enable_grad():
            loss = closure() if closure else None
        group = self.param_groups.pop()
        try:
            super().step()
        finally:
            self.param_groups.append(group)
        for weight in group["params"]:
            if weight.grad is not None:
                state = self.state[weight]
                if not state:
                    state.update(step=torch.tensor(0.0), momentum=torch.zeros_like(weight))
                update = weight.grad.lerp(state["momentum"].lerp_(weight.grad, 0.07), 0.93).flatten(1)
                size = 0.2 * max(update.shape) ** 0.5
                weight.mul_(1 - group["lr"] * group["weight_decay"])
                weight.sub_(_orthogonalise(update).view(weight.shape), alpha=group["lr"] * size)
        return loss


def _orthogonalise(matrix: Tensor) -> Tensor:
    """Five Newton-Schulz steps, which bring every singular value near 1."""
    if len(matrix) > matrix.shape[1]:
        return _orthogonalise(matrix.T).T.contiguous()
    matrix = matrix / (matrix.norm() + 1e-12)
    for _ in range(5):
        gram = matrix @ matrix.T
        matrix = 3.4445 * matrix + (2.0315 * gram @ gram - 4.775 * gram) @ matrix
    return matrix


@dataclass(frozen=True)
class Optimizer:
    """`warmup` and `cooldown` are the shares of the run in which the rate rises from and falls to zero.

    `epochs` holds pairs of an epoch and the factor on `lr` from that epoch on.
    """

    name: str
    lr: float
    weight_decay: float = 0.0
    warmup: float = 0.0
    cooldown: float = 0.0
    epochs: Sequence[Sequence[float]] = ()

    def __post_init__(self) -> None:
        if self.name not in ("adam", "adamw", "muon"):
            raise AmtError(f"optimizer.name must be adam, adamw or muon, not {self.name}")

    def build(self, parameters: Iterable[nn.Parameter]) -> torch.optim.Optimizer:
        if self.name == "muon":
            return Muon(parameters, self.lr, self.weight_decay)
        kind, betas = (torch.optim.Adam, (0.9, 0.999)) if self.name == "adam" else (torch.optim.AdamW, (0.9, 0.98))
        return kind(parameters, self.lr, betas, weight_decay=self.weight_decay, fused=True)

    def rate(self, progress: float, epoch: int) -> float:
        """The learning rate when `progress`, from 0 to 1, of the run is done."""
        rising = 0.02 + progress / self.warmup if self.warmup else 1.0
        falling = (1 - progress) / self.cooldown if self.cooldown else 1.0
        factor = next((factor for start, factor in reversed(self.epochs) if epoch >= start), 1.0)
        return self.lr * factor * max(min(rising, falling, 1.0), 0.0)
