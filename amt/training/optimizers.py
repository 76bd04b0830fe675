"""Optimisers and the learning-rate schedule."""

from collections import defaultdict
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
        alike: dict[torch.Size, list[Tensor]] = defaultdict(list)  # these share their kernels' launches
        for weight in group["params"]:
            if weight.grad is not None:
                alike[weight.shape].append(weight)
        kept = 1 - group["lr"] * group["weight_decay"]
        for weights in alike.values():
            updates = torch.stack([self._nesterov(weight).flatten(1) for weight in weights])
            updates = _orthogonalise(updates) * (group["lr"] * 0.2 * max(updates.shape[1:]) ** 0.5)
            for weight, update in zip(weights, updates, strict=True):
                weight.mul_(kept).sub_(update.view(weight.shape))
        return loss

    def _nesterov(self, weight: Any) -> Tensor:
        state = self.state[weight]
        if not state:
            state.update(step=weight.new_zeros(()), momentum=torch.zeros_like(weight))
        return weight.grad.lerp(state["momentum"].lerp_(weight.grad, 0.07), 0.93)


def _orthogonalise(matrices: Tensor) -> Tensor:
    """Five Newton-Schulz steps on `[count, rows, columns]`, which bring every singular value near 1."""
    if matrices.shape[1] > matrices.shape[2]:
        return _orthogonalise(matrices.mT).mT.contiguous()
    matrices = matrices / (matrices.norm(dim=(1, 2), keepdim=True) + 1e-12)
    for _ in range(5):
        gram = matrices @ matrices.mT
        matrices = matrices.baddbmm(gram.baddbmm(gram, gram, beta=-4.775, alpha=2.0315), matrices, beta=3.4445)
    return matrices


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

    def build(self, parameters: Iterable[nn.Parameter], clipped: bool = False) -> torch.optim.Optimizer:
        """Under mixed precision, Lightning refuses to clip the gradients of a fused optimiser."""
        if self.name == "muon":
            return Muon(parameters, self.lr, self.weight_decay)
        kind, betas = (torch.optim.Adam, (0.9, 0.999)) if self.name == "adam" else (torch.optim.AdamW, (0.9, 0.98))
        return kind(parameters, self.lr, betas, weight_decay=self.weight_decay, fused=not clipped)

    def rate(self, progress: float, epoch: int) -> float:
        """The learning rate when `progress`, from 0 to 1, of the run is done."""
        rising = 0.02 + progress / self.warmup if self.warmup else 1.0
        falling = (1 - progress) / self.cooldown if self.cooldown else 1.0
        factor = next((factor for start, factor in reversed(self.epochs) if epoch >= start), 1.0)
        return self.lr * factor * max(min(rising, falling, 1.0), 0.0)
