"""Stepping out of mixed precision, for frontends, whitening and augmentation."""

from contextlib import AbstractContextManager, nullcontext
from typing import Any

import torch


def full_precision(device: torch.device) -> AbstractContextManager[Any]:
    return torch.autocast(device.type, enabled=False) if device.type != "meta" else nullcontext()
