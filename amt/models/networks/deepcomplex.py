"""Deep Complex (Trabelsi et al. 2018) and the thesis's models, which add an LSTM to it (5.6.4, 5.7, Figure 15)."""

from collections.abc import Sequence

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn import functional as F

from amt.complex import ComplexAvgPool1d, ComplexBatchNorm, ComplexConv1d, ComplexTrunk, CReLU
from amt.eager import in_slices
from amt.errors import AmtError
from amt.frontends.base import Frontend, magnitude
from amt.models.base import Network
from amt.models.features import Loudness, PhaseAdvance
from amt.models.layers.readouts import HeadSizes, PitchHead, SpectrumHead
from amt.music.pitch import hz_to_midi

Layer = tuple[int, int, int, int]
"""A trunk layer's filters, kernel, stride and pooling."""

FIGURE_15: Sequence[Layer] = (
    (16, 3, 1, 2),
    (32, 3, 2, 2),
    (64, 3, 1, 2),
    (64, 3, 1, 2),
    (128, 3, 1, 1),
    (128, 3, 1, 2),
)


def complex_trunk(channels: int = 1, shapes: Sequence[Layer] = FIGURE_15) -> nn.Sequential:
    """Convolutions along frequency. As in Figure 15, the last but one has no batch norm."""
    layers: list[nn.Module] = []
    for index, (filters, kernel, stride, pool) in enumerate(shapes):
        layers.append(ComplexConv1d(channels, filters, kernel, stride))
        layers += [CReLU()] if index == len(shapes) - 2 else [ComplexBatchNorm(filters), CReLU()]
        layers += [ComplexAvgPool1d(pool)] if pool > 1 else []
        channels = filters
    return ComplexTrunk(*layers)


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
    """A complex trunk over each frame's spectrum, then LSTMs and two dense layers; see `amt.models.layers.readouts`.

    With `shared` at 0 the head is the thesis's, over the whole spectrum. Otherwise one head of that many channels
    serves every pitch.
    """

    def __init__(
        self,
        frontend: Frontend,
        filters: Sequence[int],
        kernels: Sequence[int],
        strides: Sequence[int],
        pools: Sequence[int],
        shared: int = 0,
        frequency_lstm: int = 0,
        time_lstm: int = 0,
        bidirectional: bool = False,
        span_frames: int = 20,
        dense: int = 2048,
        level_s: float = 0.0,
        phase: str = "raw",
        lowest_pitch: int = 21,
        highest_pitch: int = 104,
    ) -> None:
        super().__init__()
        if not len(filters) == len(kernels) == len(strides) == len(pools):
            raise AmtError("model.filters, kernels, strides and pools must be lists of one length")
        self.pitches, self.input = range(lowest_pitch, highest_pitch + 1), ComplexInput(frontend, level_s, phase)
        self.trunk = self.make_trunk(frontend.channels, list(zip(filters, kernels, strides, pools, strict=True)))
        bins = len(frontend.frequencies_hz)
        try:
            _, positions, features = self.trunk.eval()(torch.zeros(1, bins, 2 * frontend.channels)).shape
        except RuntimeError as error:
            raise AmtError(f"model: {bins} bins are too few for this trunk's pooling") from error
        self.trunk.train()

        sizes = HeadSizes(frequency_lstm, time_lstm, bidirectional, span_frames, dense)
        centres = hz_to_midi(frontend.frequencies_hz[np.arange(positions) * bins // positions].clip(min=1))
        self.head = (
            PitchHead(centres, features, shared, self.pitches, sizes)
            if shared
            else SpectrumHead(positions, features, self.pitches, sizes)
        )
        past, future = self.head.decide.context_frames
        self.context_frames, self.streams = (self.input.past_frames + past, future), not time_lstm

    def make_trunk(self, channels: int, shapes: Sequence[Layer]) -> nn.Sequential:
        return complex_trunk(channels, shapes)

    def forward(self, spectrum: Tensor) -> Tensor:
        x = in_slices(self.trunk, self.input(spectrum).flatten(0, 1).contiguous(), dim=0, growth=4)
        return self.head(x.reshape(spectrum.shape[0], -1, *map(int, x.shape[1:]))).unsqueeze(2)
