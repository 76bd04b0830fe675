"""MM (Marolt 2004; thesis 5.3.3): a small time-delay network for each of 76 notes, from A1 up.

Published: gammatone channels, and one network with one output a note. Ours: band magnitudes in place of the hair
cell model and adaptive oscillators, batch norm, ReLU, and no separate detectors of onsets and repeated notes.
With more heads, each note has a network for each.
"""

from torch import Tensor, nn

from amt.frontends.base import Frontend
from amt.models.base import Network
from amt.models.features import Picture
from amt.models.layers.outputs import HeadNames, prior_bias
from amt.settings import Count, Whole


class TDNN(Network):
    pitches = range(33, 109)

    def __init__(self, frontend: Frontend, hidden: Count, delays: Whole, heads: HeadNames = ("frame",)) -> None:
        super().__init__()
        self.heads = tuple(heads)
        self.picture = Picture(frontend)
        bands = frontend.channels * len(frontend.frequencies_hz)
        networks = len(heads) * len(self.pitches)
        output = nn.Conv1d(networks * hidden, networks, 2 * delays + 1, padding=delays, groups=networks)
        output.bias = prior_bias(heads, len(self.pitches))
        self.layers = nn.Sequential(
            nn.Conv1d(bands, networks * hidden, 2 * delays + 1, padding=delays),
            nn.BatchNorm1d(networks * hidden),
            nn.ReLU(),
            output,
        )
        self.context_frames = (self.picture.past_frames + 2 * delays, 2 * delays)

    def forward(self, spectrum: Tensor) -> Tensor:
        bands = self.picture(spectrum).transpose(2, 3).flatten(1, 2)
        logits = self.layers(bands).transpose(1, 2)
        return logits.reshape(spectrum.shape[0], -1, len(self.heads), len(self.pitches))
