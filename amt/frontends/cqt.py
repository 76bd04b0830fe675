"""The constant-Q transform (thesis 3.1.3), computed at several rates.

A kernel passes a narrow band, so it can be sampled sparsely once the signal has been low-passed. Each stage
halves the bandwidth and applies the kernels that fit. While the hop is even the signal is decimated too; after
that the kernels are dilated instead, so frames stay exact at any hop. The kernels are those of nnAudio's
`CQT1992v2`, less their mean.
"""

import math
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn import functional as F

from amt.errors import AmtError
from amt.frontends.base import Frontend

_PASSBAND = 0.38  # of a stage's sample rate
_SIDE_LOBES = 10  # kept above a kernel's centre; a Hann window is 70 dB down there
_LOWPASS_REACH = 22
_BLOCK = 32  # outputs computed at once by the decimator, which makes it a matrix product


def constant_q(lowest_hz: float, bins: int, bins_per_octave: int, sample_rate: int) -> np.ndarray:
    frequencies_hz = lowest_hz * 2.0 ** (np.arange(bins) / bins_per_octave)
    if frequencies_hz[-1] >= sample_rate / 2:
        raise AmtError(f"frontend: the top bin, at {frequencies_hz[-1]:.0f} Hz, is above half the sample rate")
    return frequencies_hz


def _correlate(signal: Tensor, kernels: Tensor, stride: int, dilation: int = 1) -> Tensor:
    """`[batch, samples]` against `[kernels, taps]`, giving `[batch, frames, kernels]`."""
    if torch.jit.is_tracing():  # the exporter takes no strided view, and a GPU would round a convolution to TF32
        return F.conv1d(signal.unsqueeze(1), kernels.unsqueeze(1), stride=stride, dilation=dilation).transpose(1, 2)
    windows = signal.unfold(1, (kernels.shape[1] - 1) * dilation + 1, stride)[..., ::dilation]
    return F.linear(windows.contiguous(), kernels)


class _Halve(nn.Module):
    """Halves the bandwidth of a signal that starts `margin` samples early, and its rate if `decimate`."""

    taps: Tensor

    def __init__(self, margin: int, dilation: int, decimate: bool) -> None:
        super().__init__()
        self.dilation = dilation
        self.decimate = decimate
        lowpass = np.sinc(np.arange(-_LOWPASS_REACH, _LOWPASS_REACH + 1) / 2) * np.kaiser(2 * _LOWPASS_REACH + 1, 8.0)
        lowpass /= lowpass.sum()
        reach = _LOWPASS_REACH * dilation
        # The margin grows to hold the filter's ringing before the first sample.
        self.margin = math.ceil((margin + reach) / 2) if decimate else margin + reach
        self.lead = self.margin * (2 if decimate else 1) + reach - margin
        rows = [np.pad(lowpass, (2 * i, 2 * (_BLOCK - 1 - i))) for i in range(_BLOCK)] if decimate else [lowpass]
        self.register_buffer("taps", torch.tensor(np.stack(rows), dtype=torch.float32), persistent=False)

    def forward(self, signal: Tensor) -> Tensor:
        if self.decimate:
            return _correlate(F.pad(signal, (self.lead, self.lead + 2 * _BLOCK)), self.taps, 2 * _BLOCK).flatten(1)
        padded = F.pad(signal, (self.lead, self.lead)).unsqueeze(1)
        return F.conv1d(padded, self.taps.unsqueeze(1), dilation=self.dilation).squeeze(1)


class _Band(nn.Module):
    """Neighbouring bins whose kernels are sampled every `step` samples of the original signal."""

    kernels: Tensor

    def __init__(self, cycles: np.ndarray, lengths: np.ndarray, step: int, rate_divisor: int, margin: int) -> None:
        super().__init__()
        self.dilation = step // rate_divisor
        self.rate_divisor = rate_divisor
        self.margin = margin
        taps = math.ceil((lengths.max() + 1) / 2 / step)
        self.reach = taps * self.dilation
        position = np.arange(-taps, taps + 1) * step
        along = (position + np.ceil(lengths / 2)[:, None]) / lengths[:, None]
        window = np.where((along >= 0) & (along < 1), np.sin(np.pi * along) ** 2, 0.0)
        window /= window.sum(axis=1, keepdims=True)
        kernels = window * np.exp(-2j * np.pi * cycles[:, None] * position)
        kernels -= window * kernels.sum(axis=1, keepdims=True)  # or short, low kernels would hear a DC offset
        stacked = np.concatenate([kernels.real, kernels.imag])
        self.register_buffer("kernels", torch.tensor(stacked, dtype=torch.float32), persistent=False)

    def forward(self, signal: Tensor, hop_samples: int, frames: int, trim_frames: int) -> Tensor:
        hop = hop_samples // self.rate_divisor
        padded = F.pad(signal, (self.reach - self.margin - trim_frames * hop, self.reach + 1))
        length = (frames - 1) * hop + 2 * self.reach + 1
        parts = _correlate(padded[:, :length], self.kernels, hop, self.dilation)
        return parts.reshape(parts.shape[0], parts.shape[1], 2, len(self.kernels) // 2)


class _Source(NamedTuple):
    """Which channel a band belongs to, and after how many halvings it reads the signal."""

    channel: int
    stage: int


class CQT(Frontend):
    """Log-spaced complex bins.

    `filter_scale` multiplies Q, and `max_kernel_samples` caps a kernel's length, which keeps low notes sharp in
    time. Give both as lists for one channel at each resolution.
    """

    def __init__(
        self,
        sample_rate: int = 11025,
        hop_samples: int = 128,
        lowest_hz: float = 27.5,
        bins: int = 504,
        bins_per_octave: int = 72,
        filter_scale: float | Sequence[float] = 1.0,
        max_kernel_samples: int | Sequence[int] | None = None,
    ) -> None:
        frequencies_hz = constant_q(lowest_hz, bins, bins_per_octave, sample_rate)
        cycles = frequencies_hz / sample_rate
        q = np.reshape(filter_scale, (-1, 1)) / (2 ** (1 / bins_per_octave) - 1)
        lengths = np.minimum(np.ceil(q / cycles), np.reshape(max_kernel_samples or np.inf, (-1, 1)))
        stages = np.log2(_PASSBAND / (cycles + _SIDE_LOBES / lengths)).clip(min=0).astype(int)
        reach = (lengths / 2 + (_LOWPASS_REACH + 1) * 2**stages).max()
        super().__init__(sample_rate, hop_samples, frequencies_hz, math.ceil(reach), channels=len(lengths))

        self.halvings = nn.ModuleList()
        divisors = [1]  # of the sample rate, at each stage
        margins = [0]
        for stage in range(stages.max()):
            decimate = hop_samples % 2 ** (stage + 1) == 0
            halve = _Halve(margins[-1], 2**stage // divisors[-1], decimate)
            self.halvings.append(halve)
            divisors.append(divisors[-1] * (2 if decimate else 1))
            margins.append(halve.margin)

        self.bands = nn.ModuleList()
        self.sources: list[_Source] = []
        for channel, stage_of_bin in enumerate(stages):
            for stage in np.unique(stage_of_bin)[::-1].tolist():
                chosen = stage_of_bin == stage
                self.bands.append(
                    _Band(cycles[chosen], lengths[channel, chosen], 2**stage, divisors[stage], margins[stage])
                )
                self.sources.append(_Source(channel, stage))

    def forward(self, samples: Tensor, trim_frames: int = 0) -> Tensor:
        frames = samples.shape[1] // self.hop_samples + 1 - 2 * trim_frames
        signals = [samples]
        for halve in self.halvings:
            signals.append(halve(signals[-1]))
        parts: list[list[Tensor]] = [[] for _ in range(self.channels)]
        for band, source in zip(self.bands, self.sources, strict=True):
            parts[source.channel].append(band(signals[source.stage], self.hop_samples, frames, trim_frames))
        channels = [torch.cat(bands, dim=-1) for bands in parts]
        return torch.stack(channels, dim=2) if self.channels > 1 else channels[0].unsqueeze(2)
