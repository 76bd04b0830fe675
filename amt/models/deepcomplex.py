"""Deep Complex (Trabelsi et al. 2018) and the thesis's models, which add an LSTM to it (5.6.4, 5.7, Figure 15)."""

import math
from collections.abc import Sequence

import torch
from torch import Tensor, nn
from torch.nn import functional as F

from amt.complex import ComplexAvgPool1d, ComplexBatchNorm, ComplexConv1d, CReLU
from amt.errors import AmtError
from amt.frontends.base import Frontend
from amt.models.base import Network
from amt.models.features import Loudness, PhaseAdvance, magnitude
from amt.models.recurrence import SpanLSTM


def complex_trunk(
    in_channels: int = 1,
    filters: Sequence[int] = (16, 32, 64, 64, 128, 128),
    kernels: Sequence[int] = (3, 3, 3, 3, 3, 3),
    strides: Sequence[int] = (1, 2, 1, 1, 1, 1),
) -> nn.Sequential:
    """Convolutions along frequency; the defaults are Figure 15's. The last but one has no norm and no pooling."""
    layers: list[nn.Module] = []
    for index, (channels, kernel, stride) in enumerate(zip(filters, kernels, strides, strict=True)):
        layers.append(ComplexConv1d(in_channels, channels, kernel, stride))
        plain = index == len(filters) - 2
        layers += [CReLU()] if plain else [ComplexBatchNorm(channels), CReLU(), ComplexAvgPool1d(2)]
        in_channels = channels
    return nn.Sequential(*layers)


class ComplexInput(nn.Module):
    """Turns a spectrum into `[batch, frames, bins, 2 * channels]`.

    `level_s` compresses magnitudes against the level of that many seconds; 0 leaves them as they come.
    `phase` is `raw`, `advance` (see `PhaseAdvance`) or `none`.
    """

    def __init__(self, frontend: Frontend, level_s: float, phase: str) -> None:
        super().__init__()
        if phase not in ("raw", "advance", "none"):
            raise AmtError(f"model.phase must be raw, advance or none, not {phase}")
        self.phase, self.advance = phase, PhaseAdvance(frontend)
        self.past_frames = max(round(level_s / frontend.frame_s), int(phase == "advance"))
        self.loudness = Loudness(self.past_frames, 0) if level_s else nn.Identity()

    def forward(self, spectrum: Tensor) -> Tensor:
        size = magnitude(spectrum)
        if self.phase == "advance":
            real, imag = self.advance(F.pad(spectrum, (0, 0, 0, 0, 0, 0, 1, 0))[:, :-1], spectrum)
        elif self.phase == "raw":
            real, imag = spectrum[:, :, :, 0] / size, spectrum[:, :, :, 1] / size
        else:
            real, imag = torch.ones_like(size), torch.zeros_like(size)
        size = self.loudness(size)
        return torch.cat([size * real, size * imag], dim=2).transpose(2, 3)


class DeepComplex(Network):
    """A complex trunk over each frame's spectrum, optional LSTMs, and two dense layers.

    `frequency_lstm` and `time_lstm` are numbers of units; 0 leaves that LSTM out. Figure 15 has the first alone,
    and keeps its last state. With `skip`, the dense layer sees the time LSTM's input beside its output.
    """

    def __init__(
        self,
        frontend: Frontend,
        filters: Sequence[int] = (16, 32, 64, 64, 128, 128),
        kernels: Sequence[int] = (3, 3, 3, 3, 3, 3),
        strides: Sequence[int] = (1, 2, 1, 1, 1, 1),
        frequency_lstm: int = 0,
        time_lstm: int = 0,
        bidirectional: bool = False,
        span_frames: int = 20,
        skip: bool = False,
        dense: int = 2048,
        level_s: float = 0.0,
        phase: str = "raw",
        lowest_pitch: int = 21,
        highest_pitch: int = 104,
    ) -> None:
        super().__init__()
        self.pitches, self.skip = range(lowest_pitch, highest_pitch + 1), skip
        self.input = ComplexInput(frontend, level_s, phase)
        self.trunk = complex_trunk(frontend.channels, filters, kernels, strides)
        positions = len(frontend.frequencies_hz)
        for index, stride in enumerate(strides):
            positions = math.ceil(positions / stride) // (1 if index == len(strides) - 2 else 2)
        if not positions:
            raise AmtError(f"model: {len(frontend.frequencies_hz)} bins are too few for this trunk's pooling")

        width = frequency_lstm or positions * 2 * filters[-1]
        self.along_frequency = nn.LSTM(2 * filters[-1], frequency_lstm, batch_first=True) if frequency_lstm else None
        self.along_time = SpanLSTM(width, time_lstm, span_frames, bidirectional) if time_lstm else None
        if time_lstm:
            width = time_lstm * (1 + bidirectional) + width * skip
        self.head = nn.Sequential(nn.Linear(width, dense), nn.ReLU(), output := nn.Linear(dense, len(self.pitches)))
        nn.init.constant_(output.bias, -5.0)

        past, future = self.along_time.context_frames if self.along_time is not None else (0, 0)
        self.context_frames = (self.input.past_frames + past, future)
        self.streams = not time_lstm

    def forward(self, spectrum: Tensor) -> Tensor:
        batch, frames = spectrum.shape[:2]
        x = self.trunk(self.input(spectrum).flatten(0, 1).contiguous())
        if self.along_frequency is not None:
            x = self.along_frequency(x)[0][:, -1]
        x = x.reshape(batch, frames, -1)
        if self.along_time is not None:
            remembered = self.along_time(x)
            x = torch.cat([remembered, x], dim=-1) if self.skip else remembered
        return self.head(x).unsqueeze(2)
