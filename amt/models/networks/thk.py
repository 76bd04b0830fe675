"""THK1 (Thickstun et al. 2018), which won MIREX 2017 (thesis 5.4.6).

Published: log-spaced filters, a convolution 128 bins tall with stride 2, a second one across 25 frames, and a
linear classifier. Ours: level normalisation, batch norm, cross-entropy for squared error, and the config's sizes.
"""

from torch import Tensor, nn

from amt.frontends.base import Frontend
from amt.models.base import Network
from amt.models.features import Picture
from amt.models.layers.outputs import HeadNames, HeadOutputs
from amt.settings import Count


class THK(Network):
    def __init__(
        self,
        frontend: Frontend,
        filters: Count,
        hidden: Count,
        height: Count,
        frames: Count,
        heads: HeadNames = ("frame",),
    ) -> None:
        super().__init__()
        self.heads = tuple(heads)
        self.picture = Picture(frontend)
        bins = len(frontend.frequencies_hz)
        height = min(height, bins)
        reach = frames // 2
        self.layers = nn.Sequential(
            nn.Conv2d(frontend.channels, filters, (1, height), stride=(1, 2)),
            nn.BatchNorm2d(filters),
            nn.ReLU(),
            nn.Conv2d(filters, hidden, (2 * reach + 1, 1), padding=(reach, 0)),
            nn.BatchNorm2d(hidden),
            nn.ReLU(),
        )
        positions = (bins - height) // 2 + 1
        self.output = HeadOutputs(hidden * positions, heads, len(self.pitches))
        self.context_frames = (self.picture.past_frames + reach, reach)

    def forward(self, spectrum: Tensor) -> Tensor:
        return self.output(self.layers(self.picture(spectrum)).transpose(1, 2).flatten(2))
