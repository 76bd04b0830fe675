"""Fitting the harmonic network's velocity output, after training.

Levelling hides how loud a whole passage is, and that unknown drowns the gradient of the velocity loss. How much
louder one note is than its neighbours can be heard, and least squares finds it in the last layer's input.
"""

import torch

from amt.data.batches import Batches
from amt.models.base import Model
from amt.models.harmonic import Harmonic

_MOST_BATCHES = 50
_CENTRING = 0.8  # the share of each excerpt's mean that is left out of the fit
_RIDGE = 10.0
_LEAST_NOTES = 500


@torch.no_grad()
def fit_velocities(model: Model, batches: Batches, steps: int, device: torch.device) -> None:
    """Leaves the model as it is if it is another network, or the labels hold too few velocities."""
    if not isinstance(network := model.network, Harmonic):
        return
    seen: list[torch.Tensor] = []
    rows = []
    torch.manual_seed(batches.seed)
    with network.output.register_forward_pre_hook(lambda _, inputs: seen.append(inputs[0])):
        for step in range(min(steps, _MOST_BATCHES)):
            samples, targets = batches.example(step, device)
            model(samples, batches.margin_frames)
            for features, planes in zip(seen.pop(), targets, strict=True):
                struck = (planes[:, 1] > 0.66) & (planes[:, 2] > 0)
                if struck.any():
                    rows.append(torch.cat([features[struck], planes[:, 2][struck].logit(0.02)[:, None]], dim=1).cpu())
    if sum(map(len, rows)) < _LEAST_NOTES:
        return
    mean = torch.cat(rows).mean(0)
    centred = torch.cat([table - torch.lerp(mean, table.mean(0), _CENTRING) for table in rows]).double()
    x, y = centred[:, :-1], centred[:, -1]
    weight = torch.linalg.solve(x.T @ x + _RIDGE * torch.eye(x.shape[1]), x.T @ y).float()
    network.output.weight[2], network.output.bias[2] = weight, mean[-1] - mean[:-1] @ weight
