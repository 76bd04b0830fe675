"""Deep Complex's real-valued control (Trabelsi et al. 2018): real convolutions, ordinary batch norm, max pooling.

`experiment=thesis_deepreal` has the published shape. `model=deepreal` is ours: the recipe of
`deepcomplex_lstm_cqt`, with two real channels in place of each complex one.
"""

from collections.abc import Sequence
from typing import Any

from torch import Tensor, nn

from amt.frontends.base import Frontend
from amt.models.networks.deepcomplex import DeepComplex, LayerShape
from amt.settings import call


class _RealTrunk(nn.Sequential):
    def forward(self, x: Tensor) -> Tensor:
        """`[batch, length, channels]` in and out. An input with no imaginary part drops those channels."""
        first = self[0]
        assert isinstance(first, nn.Conv2d)
        image = x[..., : first.in_channels].unsqueeze(1).permute(0, 3, 1, 2)
        return super().forward(image).permute(0, 2, 3, 1).squeeze(1)


class DeepReal(DeepComplex):
    """Takes `DeepComplex`'s settings too."""

    def __init__(self, frontend: Frontend, padded: bool = True, **settings: Any) -> None:
        self.padded = padded
        call(super().__init__, "model", frontend, **settings)

    def make_trunk(self, channels: int, shapes: Sequence[LayerShape]) -> nn.Sequential:
        layers: list[nn.Module] = []
        if self.input.phase != "none":
            channels *= 2
        for index, shape in enumerate(shapes):
            padding = shape.kernel // 2 if self.padded else 0
            layers.append(nn.Conv2d(channels, shape.filters, (1, shape.kernel), (1, shape.stride), (0, padding)))
            if index != len(shapes) - 2:
                layers.append(nn.BatchNorm2d(shape.filters))
            layers.append(nn.ReLU())
            if shape.pool > 1:
                layers.append(nn.MaxPool2d((1, shape.pool)))
            channels = shape.filters
        return _RealTrunk(*layers)
