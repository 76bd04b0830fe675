"""Inference on a CPU in slices, which stay in the cache and reuse their memory.

Each large tensor would be fresh pages from the system. Without slices, `amt transcribe` with a `.pt` file takes from
1.25 times as long (`fast`, the default recipe) to 2.3 times (`accurate`), and up to twice the memory.
"""

import math
from collections.abc import Callable

import torch
from torch import Tensor

_SLICE_BYTES = 2 << 20


def slices(x: Tensor, dim: int, growth: int = 1) -> tuple[Tensor, ...]:
    """Views of `x` for a layer that keeps the entries along `dim` apart, and works on `growth` times their size.

    Only inference mode on a CPU has more than one, since in training batch norm joins the entries.
    """
    if torch.compiler.is_compiling() or not (x.is_cpu and torch.is_inference_mode_enabled()):
        return (x,)
    return x.chunk(math.ceil((x.nbytes * growth + 1) / _SLICE_BYTES), dim)


def in_slices(layer: Callable[[Tensor], Tensor], x: Tensor, dim: int, growth: int = 1) -> Tensor:
    parts = [layer(part) for part in slices(x, dim, growth)]
    return torch.cat(parts, dim) if len(parts) > 1 else parts[0]
