"""Damped sinusoids, of which struck and plucked sounds are made."""

import numpy as np
import torch

from amt.synthesis import SAMPLE_RATE


def decaying_modes(hz: np.ndarray, decay_per_s: np.ndarray, amplitudes: np.ndarray, samples: int) -> np.ndarray:
    """A sum of damped sinusoids. exp(s(t + u)) = exp(st) exp(su) makes it one matrix product."""
    poles = torch.from_numpy((2j * np.pi * hz - decay_per_s) / SAMPLE_RATE)
    size = int(samples**0.5) + 1
    index = torch.arange(size, dtype=torch.float64)
    starts = torch.from_numpy(amplitudes) * torch.exp(index[:, None] * size * poles)
    return (starts @ torch.exp(poles[:, None] * index)).imag.flatten()[:samples].float().numpy()
