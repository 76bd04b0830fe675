"""Deep Complex's real-valued control (Trabelsi et al. 2018): real convolutions, ordinary batch norm, max pooling.

`experiment=thesis_deepreal` has the published shape. `model=deepreal` is ours: the recipe of
`deepcomplex_lstm_cqt`, with two real channels in place of each complex one.
"""

from collections.abc import Sequence
from typing import Any

from torch import Tensor, nn

from amt.frontends.base import Frontend
from amt.models.networks.deepcomplex import DeepComplex, Layer


class _RealTrunk(nn.Sequential):
    def forward(self, x: Tensor) -> Tensor:
        """`[batch, length, channels]` in and out. An input with no imaginary part drops those channels."""
        first = self[0]
        assert isinstance(first, nn.Conv2d)
        return (
            super().forward(x[..., : first.in_channels].unsqueeze(1).permute(0, 3, 1, 2)).permute(0, 2, 3, 1).squeeze(1)
        )


class DeepReal(DeepComplex):
    def __init__(self, frontend: Frontend, padded: bool = True, **settings: Any) -> None:
        self.padded = padded
        super().__init__(frontend, **settings)

    def make_trunk(self, channels: int, shapes: Sequence[Layer]) -> nn.Sequential:
        layers: list[nn.Module] = []
        channels *= 1 if self.input.phase == "none" else 2
        for index, (filters, kernel, stride, pool) in enumerate(shapes):
            layers.append(nn.Conv2d(channels, filters, (1, kernel), (1, stride), (0, kernel // 2 * self.padded)))
            layers += [nn.ReLU()] if index == len(shapes) - 2 else [nn.BatchNorm2d(filters), nn.ReLU()]
            layers += [nn.MaxPool2d((1, pool))] if pool > 1 else []
            channels = filters
        return _RealTrunk(*layers)
