"""The base of frontends that weigh the magnitudes of an FFT."""

import numpy as np
import torch
from torch import Tensor

from amt.frontends.base import Frontend, magnitude, without_phase
from amt.frontends.fft import FFT


class Filterbank(Frontend):
    """`weights` is `[bands, window_samples / 2 + 1]`; each band is scaled to a peak of 1."""

    abstract = True
    weights: Tensor

    def __init__(self, sample_rate: int, hop_samples: int, weights: np.ndarray, frequencies_hz: np.ndarray) -> None:
        fft = FFT(sample_rate, hop_samples, 2 * (weights.shape[1] - 1))
        super().__init__(sample_rate, hop_samples, frequencies_hz, fft.reach_samples)
        self.fft = fft
        scaled = weights[:, 1:] / weights.max(axis=1, keepdims=True).clip(min=1e-30)
        self.register_buffer("weights", torch.tensor(scaled.T, dtype=torch.float32), persistent=False)

    def forward(self, samples: Tensor) -> Tensor:
        return without_phase(magnitude(self.fft(samples)) @ self.weights)
