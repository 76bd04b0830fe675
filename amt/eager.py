"""When a layer may take a path that is written for the CPU's kernels."""

import torch
from torch import Tensor


def eager_on_cpu(x: Tensor) -> bool:
    """An exporter, the compiler, autocast and a GPU all do better with a layer's plain definition."""
    if torch.compiler.is_compiling() or torch.jit.is_tracing():
        return False
    return x.is_cpu and not torch.is_autocast_enabled("cpu")
