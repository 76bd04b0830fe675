"""Böck and Schedl's recurrent piano transcriber (2012).

Published: semitone bands from a long and a short window, with their changes, into three bidirectional LSTM layers
of 88 units that output onsets. Ours: a frame head too, layer norm on the input, residual connections, and
cross-entropy for squared error.
"""

import torch
from torch import Tensor, nn
from torch.nn import functional as F

from amt.frontends.base import Frontend
from amt.models.base import Network
from amt.models.features import Picture
from amt.models.layers.outputs import HeadNames, HeadOutputs
from amt.models.layers.recurrence import SpanLSTM
from amt.settings import Count


class BLSTM(Network):
    streams = False

    def __init__(
        self, frontend: Frontend, units: Count, layers: Count, span_frames: Count, heads: HeadNames = ("frame", "onset")
    ) -> None:
        super().__init__()
        self.heads = tuple(heads)
        self.picture = Picture(frontend)
        width = 2 * frontend.channels * len(frontend.frequencies_hz)
        self.norm = nn.LayerNorm(width)
        lstms = [SpanLSTM(2 * units if index else width, units, span_frames) for index in range(layers)]
        self.lstms = nn.ModuleList(lstms)
        self.output = HeadOutputs(2 * units, heads, len(self.pitches))
        reach = layers * lstms[0].past_frames
        self.context_frames = (self.picture.past_frames + 1 + reach, reach)

    def forward(self, spectrum: Tensor) -> Tensor:
        bands = self.picture(spectrum).transpose(2, 3).flatten(1, 2)
        changes = bands - F.pad(bands, (1, 0))[..., :-1]
        x = self.norm(torch.cat([bands, changes], dim=1).transpose(1, 2))
        for index, lstm in enumerate(self.lstms):
            x = x + lstm(x) if index else lstm(x)
        return self.output(x)
