"""Heads for Deep Complex's trunk: `[batch, frames, positions, features]` to logits `[batch, frames, pitches]`."""

from dataclasses import dataclass

import numpy as np
import torch
from torch import Tensor, nn

from amt.models.base import pitch_outputs
from amt.models.layers.pitchwise import Partials, projection
from amt.models.layers.recurrence import LSTM, LastStateLSTM, SpanLSTM


@dataclass(frozen=True)
class HeadSizes:
    """The LSTMs' sizes are numbers of units, and 0 leaves one out."""

    frequency_lstm: int
    time_lstm: int
    bidirectional: bool
    span_frames: int
    dense: int


class _Decide(nn.Module):
    """`[sequences, frames, width]` through the LSTM along time, then with its own input through the dense layers."""

    def __init__(self, width: int, outputs: int, sizes: HeadSizes) -> None:
        super().__init__()
        self.along_time, self.context_frames = None, (0, 0)
        if sizes.time_lstm:
            self.along_time = SpanLSTM(width, sizes.time_lstm, sizes.span_frames, sizes.bidirectional)
            width, self.context_frames = width + self.along_time.width, self.along_time.context_frames
        self.dense = nn.Sequential(nn.Linear(width, sizes.dense), nn.ReLU(), pitch_outputs(sizes.dense, outputs))

    def forward(self, x: Tensor) -> Tensor:
        return self.dense(x if self.along_time is None else torch.cat([self.along_time(x), x], dim=2))


class SpectrumHead(nn.Module):
    """Reads all positions at once or, as in Figure 15, the last state of an LSTM that runs along them."""

    def __init__(self, positions: int, features: int, pitches: range, sizes: HeadSizes) -> None:
        super().__init__()
        self.along_frequency = LastStateLSTM(features, sizes.frequency_lstm) if sizes.frequency_lstm else None
        self.decide = _Decide(sizes.frequency_lstm or positions * features, len(pitches), sizes)

    def forward(self, x: Tensor) -> Tensor:
        if self.along_frequency is not None:
            x = self.along_frequency(x.flatten(0, 1)).reshape(x.shape[0], x.shape[1], -1)
        return self.decide(x.flatten(2))


class PitchHead(nn.Module):
    """Each pitch reads the positions of its partials, and all pitches share the weights.

    `centres` are the positions' pitches. What is learned of one note holds for all, so this learns far faster.
    """

    projection: Tensor | None

    def __init__(self, centres: np.ndarray, features: int, channels: int, pitches: range, sizes: HeadSizes) -> None:
        super().__init__()
        self.keys, units = len(pitches), sizes.frequency_lstm
        self.register_buffer("projection", projection(centres, np.array(pitches)), persistent=False)
        self.partials = Partials(features, channels, self.keys)
        self.register = nn.Parameter(torch.zeros(self.keys, channels))
        self.along_frequency = LSTM(channels, units, bidirectional=True) if units else None
        self.decide = _Decide(channels + 2 * units, 1, sizes)

    def forward(self, x: Tensor) -> Tensor:
        batch, frames = x.shape[:2]
        if self.projection is not None:
            x = self.projection.T @ x
        x = self.partials(x) + self.register
        if self.along_frequency is not None:
            x = torch.cat([x, self.along_frequency(x.flatten(0, 1)).reshape(batch, frames, self.keys, -1)], dim=3)
        return self.decide(x.transpose(1, 2).flatten(0, 1)).reshape(batch, self.keys, frames).transpose(1, 2)
