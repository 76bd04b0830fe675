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
        self.convolution = nn.Conv2d(inputs, outputs, 1, bias=False)
        self.norm = nn.BatchNorm2d(outputs)

    def forward(self, x: Tensor) -> Tensor:
        if torch.jit.is_tracing():
            return self._as_one_product(x)
        rows = x.flatten(0, 1).unsqueeze(1).permute(0, 3, 1, 2)  # a convolution over a large batch is the fastest
        return self._normalised(self.convolution(rows), x)

    def _normalised(self, rows: Tensor, x: Tensor) -> Tensor:
        """From `[batch * frames, channels, 1, pitches]`, back to the batch and frames of `x`."""
        y = F.relu(self.norm(rows)).permute(0, 2, 3, 1)
        return y.view(x.shape[0], x.shape[1], *y.shape[2:])

    def _as_one_product(self, x: Tensor) -> Tensor:
        """ONNX's convolutions want channels first. Not reordering them makes `fast` transcribe 1.16 times as fast."""
        norm = self.norm
        scale = norm.weight / (norm.get_buffer("running_var") + norm.eps).sqrt()
        weight = self.convolution.weight.flatten(1) * scale[:, None]
        bias = norm.bias - norm.get_buffer("running_mean") * scale
        return F.relu(F.linear(x, weight, bias))


class Partials(Mix):
    """`Mix` of the channels at each pitch's partials."""

    def __init__(self, inputs: int, outputs: int, pitches: int) -> None:
        super().__init__(len(PARTIALS) * inputs, outputs)
        self.pitches = pitches

    def forward(self, x: Tensor) -> Tensor:
        is_recorded = torch.compiler.is_compiling() or torch.jit.is_tracing()
        if x.is_cpu and not is_recorded and not torch.is_autocast_enabled("cpu"):
            return self._without_gathering(x)
        return super().forward(gather(x, PARTIALS, self.pitches))

    def _without_gathering(self, x: Tensor) -> Tensor:
        """The same values and gradients. On a CPU it makes the default recipe train 1.1 times as fast."""
        weights = self.convolution.weight.view(-1, len(PARTIALS), x.shape[3]).permute(1, 2, 0)
        by_semitone = x.flatten(0, 1).transpose(0, 1)
        by_pitch = _ShiftedProducts.apply(by_semitone.contiguous(), weights.contiguous(), self.pitches)
        rows = by_pitch.transpose(0, 1).contiguous().unsqueeze(1).permute(0, 3, 1, 2)
        return self._normalised(rows, x)


class _ShiftedProducts(torch.autograd.Function):
    """`[semitones, rows, inputs]` under `[partials, inputs, outputs]`, giving `[pitches, rows, outputs]`.

    With pitch as the outer axis, the rows of each partial lie together, and are multiplied where they are.
    """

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
        grad = grad.contiguous()
        grad_x = torch.zeros_like(x)
        for weight, (partial, pitch) in zip(weights, _overlaps(grad_x, grad), strict=True):
            partial.addmm_(pitch, weight.T)
        grad_weights = torch.stack([partial.T @ pitch for partial, pitch in _overlaps(x, grad)])
        return grad_x, grad_weights, None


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
    if torch.jit.is_tracing():
        return _gather_at_once([padded, *more], [below + distance for distance in distances], pitches)
    parts = [padded[:, :, below + distance : below + distance + pitches] for distance in distances]
    return torch.cat([*parts, *(part.expand_as(parts[0]) for part in more)], dim=3)


def _gather_at_once(sources: Sequence[Tensor], offsets: Sequence[int], pitches: int) -> Tensor:
    """For ONNX, where one gather in place of many slices makes `accurate` transcribe 1.1 times as fast."""
    pitch = np.arange(pitches)
    ends = np.cumsum([int(source.shape[2]) for source in sources])
    index = [pitch + offset for offset in offsets]
    index += [start + pitch % (end - start) for start, end in pairwise(ends)]
    rows = torch.cat(list(sources), dim=2).index_select(2, torch.tensor(np.stack(index, axis=1).ravel()))
    return rows.reshape(rows.shape[0], rows.shape[1], pitches, len(index) * int(rows.shape[3]))
