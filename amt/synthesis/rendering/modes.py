"""Damped sinusoids, of which struck and plucked sounds are made."""

import numpy as np
import torch

from amt.synthesis import SAMPLE_RATE

_INAUDIBLE = 1e-15  # smaller factors would have denormal products, which a CPU handles very slowly


def decaying_modes(hz: np.ndarray, decay_per_s: np.ndarray, amplitudes: np.ndarray, samples: int) -> np.ndarray:
    """A sum of damped sinusoids. exp(s(t + u)) = exp(st) exp(su) makes it one matrix product."""
    poles = (2j * np.pi * hz - decay_per_s) / SAMPLE_RATE
    block = int(samples**0.5) + 1
    starts = _geometric(amplitudes, np.exp(block * poles), block)
    within = _geometric(1j, np.exp(poles.conj()), block)  # Im(ab) is the dot product of a and i conj(b)
    return (starts @ within.T).flatten()[:samples].numpy()


def _geometric(first: np.ndarray | complex, ratios: np.ndarray, count: int) -> torch.Tensor:
    """`[count, 2 * modes]`: the real and imaginary parts of each mode's series."""
    factors = np.tile(ratios, (count, 1))
    factors[0] = first
    parts = factors.cumprod(axis=0).view(float)
    return torch.from_numpy(np.where(np.abs(parts) < _INAUDIBLE, 0, parts).astype(np.float32))
