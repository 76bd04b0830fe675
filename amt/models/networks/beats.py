"""A network that hears half a minute of rhythmic cues, and says where the beats and bars are.

Convolutions read the cues frame by frame. A slower stream, with attention, takes in phrases and what comes again in
them. Then convolutions at the full rate place the beats. `amt.stages.beats` decides from the outputs.
"""

from collections.abc import Sequence

from torch import Tensor, nn

from amt.frontends.base import Frontend
from amt.models.base import Network
from amt.models.layers.attention import Attention
from amt.settings import Count, Share, Whole
from amt.stages.beats.outputs import WIDTHS

_POOLING = 4


class BeatNetwork(Network):
    """The lists are dilations, and a 0 in `slow` stands for a layer of attention."""

    heads = ()
    frame_outputs = WIDTHS
    streams = False

    def __init__(
        self,
        frontend: Frontend,
        channels: Count,
        slow_channels: Count,
        before: Sequence[Count],
        slow: Sequence[Whole],
        after: Sequence[Count],
        dropout: Share = 0.0,
    ) -> None:
        super().__init__()
        self.before = nn.Sequential(
            nn.Conv1d(frontend.channels, channels, 1), *(_Convolution(channels, step) for step in before)
        )
        self.slow = nn.Sequential(
            nn.BatchNorm1d(channels),
            nn.Conv1d(channels, slow_channels, _POOLING + 1, stride=_POOLING, padding=_POOLING // 2),
            *(_Convolution(slow_channels, step) if step else _Attention(slow_channels, dropout) for step in slow),
            nn.BatchNorm1d(slow_channels),
            nn.ConvTranspose1d(slow_channels, channels, _POOLING, stride=_POOLING),
        )
        self.after = nn.Sequential(*(_Convolution(channels, step) for step in after))
        self.output = nn.Sequential(nn.BatchNorm1d(channels), nn.Conv1d(channels, sum(WIDTHS.values()), 1))

    def forward(self, cues: Tensor) -> dict[str, Tensor]:
        features = self.before(cues.transpose(1, 2))
        features = features + self.slow(features)[:, :, : features.shape[2]]
        logits = self.output(self.after(features)).transpose(1, 2)
        return dict(zip(WIDTHS, logits.split(list(WIDTHS.values()), dim=2), strict=True))


class _Convolution(nn.Sequential):
    def __init__(self, channels: int, dilation: int) -> None:
        super().__init__(
            nn.Conv1d(channels, channels, 5, padding=2 * dilation, dilation=dilation, bias=False),
            nn.BatchNorm1d(channels),
            nn.ReLU(),
            nn.Conv1d(channels, channels, 1),
        )

    def forward(self, features: Tensor) -> Tensor:
        return features + super().forward(features)


class _Attention(nn.Module):
    def __init__(self, channels: int, dropout: float) -> None:
        super().__init__()
        self.layer = Attention(channels, heads=4, hidden=channels, dropout=dropout)

    def forward(self, features: Tensor) -> Tensor:
        return self.layer(features.transpose(1, 2)).transpose(1, 2)
