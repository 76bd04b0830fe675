"""Choosing the optimiser."""

from dataclasses import dataclass, field
from typing import Any, Literal

import torch
from torch import nn

from amt.errors import AmtError
from amt.settings import Amount, WithOptions, instantiate
from amt.training.muon import Muon


@dataclass(frozen=True)
class Optimizer(WithOptions):
    lr: Amount
    name: Literal["adam", "adamw", "muon"] = "adamw"
    weight_decay: Amount = 0.0
    target: str | None = None
    """Any of torch's optimisers in place of `name`. It is made with the `options` too."""
    options: dict[str, Any] = field(default_factory=dict)

    def __post_init__(self) -> None:
        if self.options and not self.target:
            key = next(iter(self.options))
            hint = (
                f"did you mean scheduler.{key}?" if key in ("warmup", "cooldown", "epochs") else "--cfg shows all keys"
            )
            raise AmtError(f"unknown config key optimizer.{key}; {hint}")

    def build(self, model: nn.Module, clipped: bool = False) -> torch.optim.Optimizer:
        """Under mixed precision, Lightning refuses to clip the gradients of a fused optimiser."""
        if self.target:
            decay = {"weight_decay": self.weight_decay} if self.weight_decay else {}
            config = {"_target_": self.target, "lr": self.lr, **decay, **self.options}
            return instantiate(config, torch.optim.Optimizer, "optimizer", model.parameters())
        if self.name == "muon":
            return Muon(model, self.lr, self.weight_decay)
        if self.name == "adam":
            return torch.optim.Adam(model.parameters(), self.lr, weight_decay=self.weight_decay, fused=not clipped)
        return torch.optim.AdamW(
            model.parameters(), self.lr, betas=(0.9, 0.98), weight_decay=self.weight_decay, fused=not clipped
        )
