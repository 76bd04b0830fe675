"""How the learning rate changes over a run."""

import math
from dataclasses import dataclass, field
from typing import Any, Literal

import torch
from torch.optim.lr_scheduler import LRScheduler, ReduceLROnPlateau

from amt.errors import AmtError
from amt.settings import Amount, Share, Whole, WithOptions, instantiate


@dataclass(frozen=True)
class Schedule(WithOptions):
    """Ours go by the share of the run that is done, so they suit a limit of time as well as one of steps."""

    warmup: Share = 0.0
    """The share of the run in which the rate rises from zero."""
    cooldown: Share = 0.0
    """The share in which it falls to zero, along a line or half a cosine."""
    shape: Literal["linear", "cosine"] = "linear"
    epochs: tuple[tuple[Whole, Amount], ...] = ()
    """Pairs of an epoch and the factor from that epoch on."""
    target: str | None = None
    """One of torch's schedulers, which takes the place of all the above and is made with the `options`."""
    interval: Literal["step", "epoch"] = "step"
    options: dict[str, Any] = field(default_factory=dict)

    def __post_init__(self) -> None:
        if self.options and not self.target:
            raise AmtError(f"unknown config key scheduler.{next(iter(self.options))}; --cfg shows all keys")

    def factor(self, progress: float, epoch: int) -> float:
        """On the optimiser's rate, when `progress`, from 0 to 1, of the run is done."""
        rising = 0.02 + progress / self.warmup if self.warmup else 1.0
        falling = min(max((1 - progress) / self.cooldown, 0.0), 1.0) if self.cooldown else 1.0
        if self.shape == "cosine":
            falling = (1 - math.cos(math.pi * falling)) / 2
        stepped = next((factor for start, factor in reversed(self.epochs) if epoch >= start), 1.0)
        return stepped * min(rising, falling)

    def for_lightning(self, optimizer: torch.optim.Optimizer) -> dict[str, Any]:
        """The `target`, as Lightning takes it. One that waits for a plateau watches the validation loss."""
        scheduler = instantiate({"_target_": self.target, **self.options}, LRScheduler, "scheduler", optimizer)
        if isinstance(scheduler, ReduceLROnPlateau):
            watched = "valid/loss" if scheduler.mode == "min" else "valid/score"
            return {"scheduler": scheduler, "interval": "epoch", "monitor": watched, "strict": False}
        return {"scheduler": scheduler, "interval": self.interval}
