"""What every frontend declares."""

import numpy as np
from torch import nn

from amt.errors import AmtError


class Frontend(nn.Module):
    """Maps `[batch, samples]` to `[batch, frames, channels, 2, bins]`, real parts before imaginary ones.

    Frames follow `amt.grid`, the signal is zero outside its samples, and phase is measured at a frame's centre.
    A sinusoid of amplitude 1 has magnitude 1/2 in its bin. `reach_samples` is how far from its centre a frame looks.
    """

    def __init__(
        self, sample_rate: int, hop_samples: int, frequencies_hz: np.ndarray, reach_samples: int, channels: int = 1
    ) -> None:
        super().__init__()
        if hop_samples < 1:
            raise AmtError(f"frontend.hop_samples must be 1 or more, not {hop_samples}")
        self.sample_rate, self.hop_samples = sample_rate, hop_samples
        self.frequencies_hz, self.reach_samples, self.channels = frequencies_hz, reach_samples, channels

    @property
    def frame_s(self) -> float:
        return self.hop_samples / self.sample_rate
