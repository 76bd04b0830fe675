"""What every frontend declares."""

import numpy as np
import torch
from torch import Tensor, nn

from amt.errors import AmtError


class Frontend(nn.Module):
    """Maps `[batch, samples]` to `[batch, frames, channels, 2, bins]`, real parts before imaginary ones.

    Frames follow `amt.music.grid`, and the signal is zero outside its samples.
    A sinusoid of amplitude 1 has magnitude 1/2 in its bin. `reach_samples` is how far from its centre a frame looks.
    Training drops `trim_frames` at each end, and leaves that to a `forward` that takes an argument of that name.
    """

    def __init__(
        self, sample_rate: int, hop_samples: int, frequencies_hz: np.ndarray, reach_samples: int, channels: int = 1
    ) -> None:
        super().__init__()
        if hop_samples < 1:
            raise AmtError(f"frontend.hop_samples must be 1 or more, not {hop_samples}")
        self.sample_rate = sample_rate
        self.hop_samples = hop_samples
        self.frequencies_hz = frequencies_hz
        self.reach_samples = reach_samples
        self.channels = channels

    @property
    def frame_s(self) -> float:
        return self.hop_samples / self.sample_rate


def magnitude(spectrum: Tensor) -> Tensor:
    """`[..., 2, bins]` to `[..., bins]`, with a finite gradient in silence."""
    real = spectrum.select(spectrum.dim() - 2, 0)
    imag = spectrum.select(spectrum.dim() - 2, 1)
    return (real * real + imag * imag + 1e-24).sqrt()


def without_phase(magnitudes: Tensor) -> Tensor:
    """`[batch, frames, channels, bins]` as a frontend's output, with imaginary parts of zero."""
    return torch.stack([magnitudes, torch.zeros_like(magnitudes)], dim=3)
