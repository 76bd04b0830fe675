"""Layers whose weights are shared across pitch. Activations are `[batch, frames, semitones, channels]`.

On a log-frequency axis a note's partials lie at fixed distances above it, so gathering channels from those
distances shows every pitch its own partials.
"""

from collections.abc import Iterator, Sequence
from itertools import pairwise
from typing import Any

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn import functional as F

from amt.eager import eager_on_cpu

PARTIALS = (-12, 0, 12, 19, 24, 28, 31, 34, 36)


def projection(given: np.ndarray, wanted: np.ndarray, tolerance: float = 0.01) -> Tensor | None:
    """A matrix that interpolates from one grid of pitches to an even one; None where they are the same."""
    if len(given) == len(wanted) and np.allclose(given, wanted, atol=tolerance):
        return None
    reach = np.maximum(np.abs(np.gradient(given)).clip(max=12), wanted[1] - wanted[0])[:, None]
    weights = (1 - np.abs(given[:, None] - wanted) / reach).clip(min=0)
    return torch.tensor(weights / weights.sum(axis=0).clip(min=1), dtype=torch.float32)


class Mix(nn.Module):
    """A linear map of the channels, batch norm and ReLU."""

    def __init__(self, inputs: int, outputs: int) -> None:
        super().__init__()
        self.convolution, self.norm = nn.Conv2d(inputs, outputs, 1, bias=False), nn.BatchNorm2d(outputs)

    def forward(self, x: Tensor) -> Tensor:
        if (
            torch.jit.is_tracing()
        ):  # ONNX's convolutions want channels first, and reordering costs more than the product
            norm = self.norm
            scale = norm.weight / (norm.get_buffer("running_var") + norm.eps).sqrt()
            weight = self.convolution.weight.flatten(1) * scale[:, None]
            return F.relu(F.linear(x, weight, norm.bias - norm.get_buffer("running_mean") * scale))
        # On a CPU, torch's fastest kernel for this is a convolution over a large batch.
        rows = x.flatten(0, 1).unsqueeze(1).permute(0, 3, 1, 2)
        return F.relu(self.norm(self.convolution(rows))).permute(0, 2, 3, 1).view(*x.shape[:3], -1)


class Partials(Mix):
    """`Mix` of the channels at each pitch's partials."""

    def __init__(self, inputs: int, outputs: int, pitches: int) -> None:
        super().__init__(len(PARTIALS) * inputs, outputs)
        self.pitches = pitches

    def forward(self, x: Tensor) -> Tensor:
        if not eager_on_cpu(x):
            return super().forward(gather(x, PARTIALS, self.pitches))
        weights = self.convolution.weight.view(-1, len(PARTIALS), x.shape[3]).permute(1, 2, 0)
        y = _ShiftedProducts.apply(x.flatten(0, 1).transpose(0, 1).contiguous(), weights.contiguous(), self.pitches)
        y = F.relu(self.norm(y.transpose(0, 1).contiguous().unsqueeze(1).permute(0, 3, 1, 2)))
        return y.permute(0, 2, 3, 1).view(*x.shape[:2], self.pitches, -1)


class _ShiftedProducts(torch.autograd.Function):
    """With pitch as the outer axis, each partial's rows lie together, so a CPU is spared gathering them."""

    @staticmethod
    def forward(ctx: Any, x: Tensor, weights: Tensor, pitches: int) -> Tensor:
        ctx.save_for_backward(x, weights)
        y = x.new_zeros(pitches, x.shape[1], weights.shape[2])
        for weight, (partial, pitch) in zip(weights, _overlaps(x, y), strict=True):
            pitch.addmm_(partial, weight)
        return y

    @staticmethod
    def backward(ctx: Any, grad: Tensor) -> tuple[Tensor, Tensor, None]:
        x, weights = ctx.saved_tensors
        grad, grad_x = grad.contiguous(), torch.zeros_like(x)
        for weight, (partial, pitch) in zip(weights, _overlaps(grad_x, grad), strict=True):
            partial.addmm_(pitch, weight.T)
        return grad_x, torch.stack([partial.T @ pitch for partial, pitch in _overlaps(x, grad)]), None


def _overlaps(semitones: Tensor, pitches: Tensor) -> Iterator[tuple[Tensor, Tensor]]:
    """For each distance, views of the rows at that distance and of the pitches that have them."""
    for distance in PARTIALS:
        low = min(max(-distance, 0), len(pitches))
        rows = semitones[max(low + distance, 0) :][: len(pitches) - low]
        yield rows.flatten(0, 1), pitches[low : low + len(rows)].flatten(0, 1)


def gather(x: Tensor, distances: Sequence[int], pitches: int, *more: Tensor) -> Tensor:
    """For each pitch, the channels at each distance from it, then those of `more`, which have one row or all."""
    below = -min(distances)
    padded = F.pad(x, (0, 0, below, max(distances)))
    if torch.jit.is_tracing():  # one gather is several times faster there than many slices
        starts = np.cumsum([below + max(distances) + int(x.shape[2]), *(int(part.shape[2]) for part in more)])
        pitch = np.arange(pitches)
        index = [pitch + below + distance for distance in distances]
        index += [start + pitch % (stop - start) for start, stop in pairwise(starts)]
        rows = torch.cat([padded, *more], dim=2).index_select(2, torch.tensor(np.stack(index, axis=1).ravel()))
        return rows.reshape(x.shape[0], x.shape[1], pitches, len(index) * int(x.shape[3]))
    parts = [padded[:, :, below + distance : below + distance + pitches] for distance in distances]
    return torch.cat([*parts, *(part.expand_as(parts[0]) for part in more)], dim=3)
