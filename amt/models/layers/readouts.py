"""Read-outs for Deep Complex's trunk: `[batch, frames, positions, features]` to `[batch, frames, heads, pitches]`."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import torch
from torch import Tensor, nn

from amt.models.layers.outputs import HeadOutputs
from amt.models.layers.pitchwise import Partials, projection
from amt.models.layers.recurrence import LSTM, LastStateLSTM, SpanLSTM


@dataclass(frozen=True)
class ReadoutSizes:
    """The LSTMs' sizes are numbers of units, and 0 leaves one out."""

    frequency_lstm: int
    time_lstm: int
    bidirectional: bool
    span_frames: int
    dense: int


class _Classifier(nn.Module):
    """Maps `[sequences, frames, width]` to `[sequences, frames, heads, outputs]`.

    Two dense layers read the input beside the states of an LSTM along time.
    """

    def __init__(self, width: int, heads: Sequence[str], outputs: int, sizes: ReadoutSizes) -> None:
        super().__init__()
        self.along_time = None
        self.context_frames = (0, 0)
        if sizes.time_lstm:
            self.along_time = SpanLSTM(width, sizes.time_lstm, sizes.span_frames, sizes.bidirectional)
            self.context_frames = (self.along_time.past_frames, self.along_time.future_frames)
            width += self.along_time.width
        self.dense = nn.Sequential(nn.Linear(width, sizes.dense), nn.ReLU(), HeadOutputs(sizes.dense, heads, outputs))

    def forward(self, x: Tensor) -> Tensor:
        if self.along_time is not None:
            x = torch.cat([self.along_time(x), x], dim=2)
        return self.dense(x)


class SpectrumReadout(nn.Module):
    """Reads all positions at once or, as in Figure 15, the last state of an LSTM that runs along them."""

    def __init__(
        self, positions: int, features: int, heads: Sequence[str], pitches: range, sizes: ReadoutSizes
    ) -> None:
        super().__init__()
        self.along_frequency = LastStateLSTM(features, sizes.frequency_lstm) if sizes.frequency_lstm else None
        self.decide = _Classifier(sizes.frequency_lstm or positions * features, heads, len(pitches), sizes)

    def forward(self, x: Tensor) -> Tensor:
        if self.along_frequency is not None:
            x = self.along_frequency(x.flatten(0, 1)).reshape(x.shape[0], x.shape[1], -1)
        return self.decide(x.flatten(2))


class PitchReadout(nn.Module):
    """Each pitch reads the positions of its partials, and all pitches share the weights.

    `centres` are the positions' pitches. What is learned of one note holds for all, so this learns far faster.
    """

    projection: Tensor | None

    def __init__(
        self,
        centres: np.ndarray,
        features: int,
        channels: int,
        heads: Sequence[str],
        pitches: range,
        sizes: ReadoutSizes,
    ) -> None:
        super().__init__()
        self.keys = len(pitches)
        self.register_buffer("projection", projection(centres, np.array(pitches)), persistent=False)
        self.partials = Partials(features, channels, self.keys)
        self.register = nn.Parameter(torch.zeros(self.keys, channels))  # an embedding of each pitch
        units = sizes.frequency_lstm
        self.along_frequency = LSTM(channels, units, bidirectional=True) if units else None
        self.decide = _Classifier(channels + 2 * units, heads, 1, sizes)

    def forward(self, x: Tensor) -> Tensor:
        batch, frames = x.shape[:2]
        if self.projection is not None:
            x = self.projection.T @ x
        x = self.partials(x) + self.register
        if self.along_frequency is not None:
            states = self.along_frequency(x.flatten(0, 1)).reshape(batch, frames, self.keys, -1)
            x = torch.cat([x, states], dim=3)
        logits = self.decide(x.transpose(1, 2).flatten(0, 1))  # a sequence for each pitch
        return logits.reshape(batch, self.keys, frames, -1).permute(0, 2, 3, 1)
