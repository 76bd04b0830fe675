"""Deep Complex (Trabelsi et al. 2018) and the thesis's models, which add an LSTM to it (5.6.4, 5.7, Figure 15)."""

from collections.abc import Sequence
from typing import Literal, NamedTuple

import numpy as np
import torch
from torch import Tensor, nn

from amt.complex import ComplexAvgPool1d, ComplexBatchNorm, ComplexConv1d, CReLU
from amt.errors import AmtError
from amt.frontends.base import Frontend, magnitude
from amt.models.base import Network
from amt.models.features import Loudness, PhaseAdvance, previous_frames
from amt.models.layers.outputs import HeadNames
from amt.models.layers.readouts import PitchReadout, ReadoutSizes, SpectrumReadout
from amt.models.layers.slicing import in_slices
from amt.music.pitch import hz_to_midi
from amt.settings import Amount, Count, Whole


class LayerShape(NamedTuple):
    filters: int
    kernel: int
    stride: int
    pool: int


FIGURE_15 = (
    LayerShape(filters=16, kernel=3, stride=1, pool=2),
    LayerShape(filters=32, kernel=3, stride=2, pool=2),
    LayerShape(filters=64, kernel=3, stride=1, pool=2),
    LayerShape(filters=64, kernel=3, stride=1, pool=2),
    LayerShape(filters=128, kernel=3, stride=1, pool=1),
    LayerShape(filters=128, kernel=3, stride=1, pool=2),
)

Phase = Literal["raw", "advance", "none"]


def complex_trunk(channels: int = 1, shapes: Sequence[LayerShape] = FIGURE_15) -> nn.Sequential:
    """Convolutions along frequency. As in Figure 15, the last but one has no batch norm."""
    layers: list[nn.Module] = []
    for index, shape in enumerate(shapes):
        layers.append(ComplexConv1d(channels, shape.filters, shape.kernel, shape.stride))
        if index != len(shapes) - 2:
            layers.append(ComplexBatchNorm(shape.filters))
        layers.append(CReLU())
        if shape.pool > 1:
            layers.append(ComplexAvgPool1d(shape.pool))
        channels = shape.filters
    return nn.Sequential(*layers)


class ComplexInput(nn.Module):
    """Turns a spectrum into `[batch, frames, bins, 2 * channels]`.

    `level_s` compresses magnitudes against the level of that many seconds; 0 leaves them as they come.
    `phase` is `raw`, `advance` (see `PhaseAdvance`) or `none`.
    """

    def __init__(self, frontend: Frontend, level_s: float, phase: Phase) -> None:
        super().__init__()
        self.phase = phase
        self.advance = PhaseAdvance(frontend)
        self.past_frames = max(round(level_s / frontend.frame_s), int(phase == "advance"))
        self.loudness = Loudness(self.past_frames, 0) if level_s else nn.Identity()

    def forward(self, spectrum: Tensor) -> Tensor:
        size = magnitude(spectrum)
        if self.phase == "advance":
            real, imag = self.advance(previous_frames(spectrum), spectrum)
        elif self.phase == "raw":
            real = spectrum[:, :, :, 0] / size
            imag = spectrum[:, :, :, 1] / size
        else:
            real = torch.ones_like(size)
            imag = torch.zeros_like(size)
        size = self.loudness(size)
        return torch.cat([size * real, size * imag], dim=2).transpose(2, 3)


class DeepComplex(Network):
    """A complex trunk over each frame's spectrum, then LSTMs and two dense layers; see `amt.models.layers.readouts`.

    With `shared` at 0 the read-out is the thesis's, over the whole spectrum. Otherwise one of that many channels
    serves every pitch.
    """

    def __init__(
        self,
        frontend: Frontend,
        filters: Sequence[Count],
        kernels: Sequence[Count],
        strides: Sequence[Count],
        pools: Sequence[Count],
        shared: Whole = 0,
        frequency_lstm: Whole = 0,
        time_lstm: Whole = 0,
        bidirectional: bool = False,
        span_frames: Count = 20,
        dense: Count = 2048,
        level_s: Amount = 0.0,
        phase: Phase = "raw",
        lowest_pitch: Whole = 21,
        highest_pitch: Whole = 104,
        heads: HeadNames = ("frame",),
    ) -> None:
        super().__init__()
        if not len(filters) == len(kernels) == len(strides) == len(pools):
            raise AmtError("model.filters, kernels, strides and pools must be lists of one length")
        self.heads = tuple(heads)
        self.pitches = range(lowest_pitch, highest_pitch + 1)
        self.input = ComplexInput(frontend, level_s, phase)
        self.trunk = self.make_trunk(frontend.channels, list(map(LayerShape, filters, kernels, strides, pools)))
        bins = len(frontend.frequencies_hz)
        try:
            _, positions, features = self.trunk.eval()(torch.zeros(1, bins, 2 * frontend.channels)).shape
        except RuntimeError as error:
            raise AmtError(f"model: {bins} bins are too few for this trunk's pooling") from error
        self.trunk.train()

        sizes = ReadoutSizes(frequency_lstm, time_lstm, bidirectional, span_frames, dense)
        self.head: PitchReadout | SpectrumReadout
        if shared:
            centres = hz_to_midi(frontend.frequencies_hz[np.arange(positions) * bins // positions].clip(min=1))
            self.head = PitchReadout(centres, features, shared, heads, self.pitches, sizes)
        else:
            self.head = SpectrumReadout(positions, features, heads, self.pitches, sizes)
        past, future = self.head.decide.context_frames
        self.context_frames = (self.input.past_frames + past, future)
        self.streams = not time_lstm

    def make_trunk(self, channels: int, shapes: Sequence[LayerShape]) -> nn.Sequential:
        return complex_trunk(channels, shapes)

    def forward(self, spectrum: Tensor) -> Tensor:
        x = in_slices(self.trunk, self.input(spectrum).flatten(0, 1).contiguous(), dim=0, growth=4)
        return self.head(x.reshape(spectrum.shape[0], -1, *map(int, x.shape[1:])))
