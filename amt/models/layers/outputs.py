"""Output layers for any heads. Rows are head-major: all of the first head's, then all of the second's."""

from collections.abc import Mapping, Sequence
from typing import Annotated

import torch
from pydantic import Field
from torch import Tensor, nn

from amt.models.base import SILENT_LOGIT

HeadNames = Annotated[Sequence[str], Field(min_length=1)]

PRIOR_LOGITS = {"velocity": 0.0}
"""Where a head's logits start. One that is not named starts by saying no, as nearly all of a piano roll does."""


def prior_bias(heads: Sequence[str], width: int, priors: Mapping[str, float] = PRIOR_LOGITS) -> nn.Parameter:
    logits = torch.tensor([priors.get(head, SILENT_LOGIT) for head in heads])
    return nn.Parameter(logits.repeat_interleave(width))


class HeadOutputs(nn.Linear):
    """Maps `[..., inputs]` to logits `[..., heads, width]`."""

    def __init__(
        self, inputs: int, heads: Sequence[str], width: int, priors: Mapping[str, float] = PRIOR_LOGITS
    ) -> None:
        super().__init__(inputs, len(heads) * width)
        self.bias = prior_bias(heads, width, priors)
        self.plane_shape = (len(heads), width)

    def forward(self, x: Tensor) -> Tensor:
        return super().forward(x).reshape(*x.shape[:-1], *self.plane_shape)
