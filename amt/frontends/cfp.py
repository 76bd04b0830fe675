"""Combined frequency and periodicity (Su and Yang 2015): a compressed spectrum and its cepstrum, by pitch.

The spectrum peaks at a note's pitch and above it, the cepstrum at its pitch and below. Here both come from one
matrix product each, which exports and needs no padded FFT; nnAudio's layer does neither.
"""

import numpy as np
import torch
from torch import Tensor

from amt.frontends.base import Frontend, magnitude, without_phase
from amt.frontends.cqt import constant_q
from amt.frontends.fft import FFT

_ENVELOPE_HZ = 250  # the spectrum's mean over about this width is taken off


class CFP(Frontend):
    """Channel 0 is the spectrum and channel 1 the cepstrum, both of magnitudes raised to `power`."""

    envelope: Tensor
    maps: Tensor

    def __init__(
        self,
        sample_rate: int = 11025,
        hop_samples: int = 384,
        window_samples: int = 1536,
        lowest_hz: float = 26.9756,
        bins: int = 273,
        bins_per_octave: int = 36,
        power: float = 0.3,
    ) -> None:
        fft = FFT(sample_rate, hop_samples, window_samples)
        centres_hz = constant_q(lowest_hz, bins, bins_per_octave, sample_rate)
        super().__init__(sample_rate, hop_samples, centres_hz, fft.reach_samples, channels=2)
        self.fft = fft
        self.power = power
        hz = fft.frequencies_hz[:, None]
        step = 2 ** (1 / bins_per_octave) - 1
        smooth = np.exp(-(((hz - hz.T) / _ENVELOPE_HZ) ** 2))
        bands = (1 - np.abs(hz - centres_hz) / np.maximum(centres_hz * step, hz[0])).clip(min=0)
        # The Gaussian averages the cepstrum over each bin's range of periods.
        combs = np.cos(2 * np.pi * hz / centres_hz) * np.exp(-((2 * hz / centres_hz * step) ** 2)) / 32
        self.register_buffer(
            "envelope", torch.tensor(smooth / smooth.sum(axis=0), dtype=torch.float32), persistent=False
        )
        self.register_buffer("maps", torch.tensor(np.stack([bands, combs]), dtype=torch.float32), persistent=False)

    def forward(self, samples: Tensor) -> Tensor:
        compressed = magnitude(self.fft(samples)) ** self.power
        peaks = (compressed - compressed @ self.envelope).relu()
        return without_phase(torch.cat([peaks @ self.maps[0], (peaks @ self.maps[1]).relu()], dim=2))
