"""The stack of convolutions that several published systems share."""

from collections.abc import Sequence

from torch import Tensor, nn

from amt.frontends.base import Frontend


class ConvolutionStack(nn.Module):
    """`Picture` to `[batch, frames, dense]`: 3x3 convolutions, all but the first pooled in frequency, then dense."""

    def __init__(self, frontend: Frontend, filters: Sequence[int], dense: int, dropout: float) -> None:
        super().__init__()
        layers: list[nn.Module] = []
        channels = frontend.channels
        bins = len(frontend.frequencies_hz)
        for index, outputs in enumerate(filters):
            layers += [nn.Conv2d(channels, outputs, 3, padding=1), nn.BatchNorm2d(outputs), nn.ReLU()]
            if index:
                layers.append(nn.MaxPool2d((1, 2)))
                bins //= 2
            channels = outputs
        self.convolutions = nn.Sequential(*layers)
        self.reach = len(filters)
        self.dense = nn.Sequential(
            nn.Dropout(dropout), nn.Linear(channels * bins, dense), nn.LayerNorm(dense), nn.ReLU()
        )

    def forward(self, picture: Tensor) -> Tensor:
        return self.dense(self.convolutions(picture).transpose(1, 2).flatten(2))
