"""Paths that are written for a CPU's kernels and caches."""

import math
from collections.abc import Callable

import torch
from torch import Tensor

_SLICE_BYTES = 2 << 20


def eager_on_cpu(x: Tensor) -> bool:
    """An exporter, the compiler, autocast and a GPU all do better with a layer's plain definition."""
    if torch.compiler.is_compiling() or torch.jit.is_tracing():
        return False
    return x.is_cpu and not torch.is_autocast_enabled("cpu")


def slices(x: Tensor, dim: int, growth: int = 1) -> tuple[Tensor, ...]:
    """Views of `x` for a layer that keeps the entries along `dim` apart, and works on `growth` times their size.

    Slices stay in the cache and reuse their memory, where each large tensor would be fresh pages from the system.
    Only inference mode on a CPU has more than one, since in training batch norm joins the entries.
    """
    if not (eager_on_cpu(x) and torch.is_inference_mode_enabled()):
        return (x,)
    return x.chunk(math.ceil((x.nbytes * growth + 1) / _SLICE_BYTES), dim)


def in_slices(layer: Callable[[Tensor], Tensor], x: Tensor, dim: int, growth: int = 1) -> Tensor:
    parts = [layer(part) for part in slices(x, dim, growth)]
    return torch.cat(parts, dim) if len(parts) > 1 else parts[0]
