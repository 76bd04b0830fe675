"""CT (Thomé and Ahlbäck 2017; thesis 5.4.2), whose sustain and articulation are the frame and onset heads.

Published: stacked log CQTs, convolutions with average pooling, a convolutional LSTM, layer normalisation, and a
network-in-network output. Ours: all sizes, a tall convolution that spans a note's partials, and an LSTM whose input
is convolved but whose state stays with its pitch, so that it runs on the fused kernel and exports.
"""

from torch import Tensor, nn

from amt.errors import AmtError
from amt.frontends.base import Frontend
from amt.models.base import Network
from amt.models.features import Picture
from amt.models.layers.outputs import HeadNames, HeadOutputs
from amt.models.layers.recurrence import SpanLSTM
from amt.music.pitch import hz_to_midi
from amt.settings import Count

# What the tall convolution spans.
_SEMITONES_BELOW = 12
_SEMITONES_ABOVE = 28


class ConvLSTM(Network):
    streams = False

    def __init__(
        self,
        frontend: Frontend,
        filters: Count,
        units: Count,
        span_frames: Count,
        heads: HeadNames = ("frame", "onset"),
    ) -> None:
        super().__init__()
        pitches = hz_to_midi(frontend.frequencies_hz.clip(min=1))
        if len(pitches) < 3 * len(self.pitches) or abs(pitches[1::3][: len(self.pitches)] - self.pitches).max() > 0.34:
            raise AmtError(
                "model=convlstm needs three bins a semitone from A0 up, as in frontend=cqt_36, dual_cqt or hcqt"
            )
        self.heads = tuple(heads)
        self.picture = Picture(frontend)
        self.convolutions = nn.Sequential(
            nn.Conv2d(frontend.channels, filters, (3, 5), padding=(1, 2)),
            nn.ReLU(),
            nn.AvgPool2d((1, 3)),
            nn.ZeroPad2d((_SEMITONES_BELOW, _SEMITONES_ABOVE, 0, 0)),
            nn.Conv2d(filters, units, (1, _SEMITONES_BELOW + 1 + _SEMITONES_ABOVE)),
            nn.ReLU(),
            nn.Conv2d(units, units, 3, padding=1),
        )
        self.norm = nn.LayerNorm(units)
        self.lstm = SpanLSTM(units, units, span_frames, bidirectional=False)
        self.output = nn.Sequential(
            nn.LayerNorm(units), nn.Linear(units, units), nn.ReLU(), HeadOutputs(units, heads, 1)
        )
        self.context_frames = (self.picture.past_frames + 2 + self.lstm.past_frames, 2)

    def forward(self, spectrum: Tensor) -> Tensor:
        x = self.convolutions(self.picture(spectrum))[..., : len(self.pitches)]
        x = self.norm(x.permute(0, 3, 2, 1)).flatten(0, 1)  # [batch * pitches, frames, units]
        logits = self.output(x + self.lstm(x))
        return logits.reshape(spectrum.shape[0], len(self.pitches), -1, len(self.heads)).permute(0, 2, 3, 1)
