"""Böck and Schedl's recurrent piano transcriber (2012).

Published: semitone bands from a long and a short window, with their changes, into three bidirectional LSTM layers
of 88 units that output onsets. Ours: a frame head too, layer norm on the input, residual connections, and
cross-entropy for squared error.
"""

import torch
from torch import Tensor, nn
from torch.nn import functional as F

from amt.frontends.base import Frontend
from amt.models.base import Network, pitch_outputs
from amt.models.features import Picture
from amt.models.layers.recurrence import SpanLSTM


class BLSTM(Network):
    heads, streams = ("frame", "onset"), False

    def __init__(self, frontend: Frontend, units: int, layers: int, span_frames: int) -> None:
        super().__init__()
        self.picture, width = Picture(frontend), 2 * frontend.channels * len(frontend.frequencies_hz)
        self.norm = nn.LayerNorm(width)
        lstms = [SpanLSTM(2 * units if index else width, units, span_frames) for index in range(layers)]
        self.lstms, self.output = nn.ModuleList(lstms), pitch_outputs(2 * units, 2 * len(self.pitches))
        reach = layers * lstms[0].context_frames[0]
        self.context_frames = (self.picture.past_frames + 1 + reach, reach)

    def forward(self, spectrum: Tensor) -> Tensor:
        bands = self.picture(spectrum).transpose(2, 3).flatten(1, 2)
        x = self.norm(torch.cat([bands, bands - F.pad(bands, (1, 0))[..., :-1]], dim=1).transpose(1, 2))
        for index, lstm in enumerate(self.lstms):
            x = x + lstm(x) if index else lstm(x)
        return self.output(x).reshape(x.shape[0], -1, 2, len(self.pitches))
