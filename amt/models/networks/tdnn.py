"""MM (Marolt 2004; thesis 5.3.3): a small time-delay network for each of 76 notes, from A1 up.

Published: gammatone channels, and one network with one output a note. Ours: band magnitudes in place of the hair
cell model and adaptive oscillators, batch norm, ReLU, and no separate detectors of onsets and repeated notes.
"""

from torch import Tensor, nn

from amt.frontends.base import Frontend
from amt.models.base import SILENT_LOGIT, Network
from amt.models.features import Picture


class TDNN(Network):
    pitches = range(33, 109)

    def __init__(self, frontend: Frontend, hidden: int, delays: int) -> None:
        super().__init__()
        self.picture, keys, bands = (
            Picture(frontend),
            len(self.pitches),
            frontend.channels * len(frontend.frequencies_hz),
        )
        output = nn.Conv1d(keys * hidden, keys, 2 * delays + 1, padding=delays, groups=keys)
        nn.init.constant_(output.get_parameter("bias"), SILENT_LOGIT)
        hidden_layer = nn.Conv1d(bands, keys * hidden, 2 * delays + 1, padding=delays)
        self.layers = nn.Sequential(hidden_layer, nn.BatchNorm1d(keys * hidden), nn.ReLU(), output)
        self.context_frames = (self.picture.past_frames + 2 * delays, 2 * delays)

    def forward(self, spectrum: Tensor) -> Tensor:
        return self.layers(self.picture(spectrum).transpose(2, 3).flatten(1, 2)).transpose(1, 2).unsqueeze(2)
