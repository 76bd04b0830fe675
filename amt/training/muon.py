"""Muon (Jordan et al. 2024), which replaces a matrix's momentum by the nearest orthogonal matrix.

Torch's own takes two-dimensional real weights only, works in bfloat16, and would be a second optimiser.
"""

from collections import defaultdict
from collections.abc import Callable
from typing import Any

import torch
from torch import Tensor, nn

from amt.complex import ComplexConv1d, ComplexLinear

MOMENTUM = 0.93
_LEAST_SIDE = 8  # of a matrix that is worth making orthogonal
_ADAM_RMS = 0.2  # the usual size of an entry of Adam's update, to which Muon's is scaled
_NEWTON_SCHULZ = (3.4445, -4.775, 2.0315)


class Muon(torch.optim.AdamW):
    """Muon for a model's matrices and kernels, and AdamW for the rest.

    A complex weight counts as the real matrix that it acts as, so its update is the nearest unitary matrix.
    """

    def __init__(self, model: nn.Module, lr: float, weight_decay: float) -> None:
        layers = (layer for layer in model.modules() if isinstance(layer, ComplexConv1d | ComplexLinear))
        self._complex = {id(layer.weight) for layer in layers}
        matrices = [weight for weight in model.parameters() if self._is_matrix(weight)]
        others = [weight for weight in model.parameters() if not self._is_matrix(weight)]
        groups: list[dict[str, Any]] = [{"params": others, "weight_decay": 0.0}, {"params": matrices}]
        super().__init__(groups, lr=lr, betas=(0.9, 0.98), weight_decay=weight_decay, foreach=True)

    @torch.no_grad()
    def step(self, closure: Callable[[], Any] | None = None) -> Any:
        with torch.enable_grad():
            loss = closure() if closure else None
        matrices = self.param_groups.pop()
        try:
            super().step()
        finally:
            self.param_groups.append(matrices)
        alike: dict[tuple[torch.Size, bool], list[Tensor]] = defaultdict(list)  # these share their kernels' launches
        for weight in matrices["params"]:
            if weight.grad is not None:
                alike[weight.shape, id(weight) in self._complex].append(weight)
        for weights in alike.values():
            self._update(weights, matrices["lr"], matrices["weight_decay"])
        return loss

    def _update(self, weights: list[Tensor], lr: float, weight_decay: float) -> None:
        directions = torch.stack([self._as_matrix(weight, self._nesterov(weight)) for weight in weights])
        updates = _orthogonalise(directions) * (lr * _ADAM_RMS * max(directions.shape[1:]) ** 0.5)
        for weight, update in zip(weights, updates, strict=True):
            if id(weight) in self._complex:
                update = update.chunk(2, dim=1)[0]  # the first column of blocks, A over B
            weight.mul_(1 - lr * weight_decay).sub_(update.reshape(weight.shape))

    def _nesterov(self, weight: Any) -> Tensor:
        state = self.state[weight]
        if not state:
            state.update(step=weight.new_zeros(()), momentum=torch.zeros_like(weight))
        return weight.grad.lerp(state["momentum"].lerp_(weight.grad, 1 - MOMENTUM), MOMENTUM)

    def _is_matrix(self, weight: Tensor) -> bool:
        return weight.ndim > 1 and min(self._as_matrix(weight, weight.detach()).shape) >= _LEAST_SIDE

    def _as_matrix(self, weight: Tensor, values: Tensor) -> Tensor:
        """Values of a weight's shape as outputs by inputs. A + iB, as `[2, outputs, ...]`, is [[A, -B], [B, A]]."""
        if id(weight) not in self._complex:
            return values.flatten(1)
        real, imag = values.flatten(2)
        return torch.cat([torch.cat([real, -imag], dim=1), torch.cat([imag, real], dim=1)])


def _orthogonalise(matrices: Tensor) -> Tensor:
    """Five Newton-Schulz steps on `[count, rows, columns]`, which bring every singular value near 1."""
    if matrices.shape[1] > matrices.shape[2]:
        return _orthogonalise(matrices.mT).mT
    linear, cubic, quintic = _NEWTON_SCHULZ
    matrices = matrices / (matrices.norm(dim=(1, 2), keepdim=True) + 1e-12)
    for _ in range(5):
        gram = matrices @ matrices.mT
        matrices = matrices.baddbmm(gram.baddbmm(gram, gram, beta=cubic, alpha=quintic), matrices, beta=linear)
    return matrices
