"""Ways to make a spectrogram easier to learn from. Spectra are `[batch, frames, channels, 2, bins]`."""

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn import functional as F

from amt.frontends.base import Frontend, magnitude

_TINY = 1e-12


class Loudness(nn.Module):
    """Compresses magnitudes as log(1 + gain * magnitude / level), which makes them independent of the volume.

    The level is the strongest bin of the last `past_frames` and the next `future_frames`, so no statistic of the
    whole recording is needed. Training excerpts are shorter than that window; to stand in for the louder past that
    they lack, training raises the level at random by up to `jitter_db`.
    """

    FLOOR = 1e-5  # below one step of 16-bit audio

    def __init__(self, past_frames: int, future_frames: int, gain: float = 100.0, jitter_db: float = 10.0) -> None:
        super().__init__()
        self.past_frames = past_frames
        self.future_frames = future_frames
        self.gain = gain
        self.jitter_db = jitter_db

    def forward(self, magnitudes: Tensor) -> Tensor:
        peaks = F.pad(magnitudes.detach().flatten(2).amax(2).unsqueeze(1), (self.past_frames, self.future_frames))
        level = F.max_pool1d(peaks, self.past_frames + self.future_frames + 1, stride=1).squeeze(1) + self.FLOOR
        if self.training:
            level = level * 10 ** (torch.rand_like(level[:, :1]) ** 2 * self.jitter_db / 20)
        return torch.log(1 + magnitudes * (self.gain / level)[:, :, None, None])


class PhaseAdvance(nn.Module):
    """How far each bin's phase moved between two frames, beyond what its centre frequency explains.

    Phase itself is as good as random. Its advance is zero for a steady partial on the bin's centre, and
    otherwise tells on which side the partial lies. The result is a unit complex number, as (real, imaginary).
    """

    cos: Tensor
    sin: Tensor

    def __init__(self, frontend: Frontend) -> None:
        super().__init__()
        expected = 2 * np.pi * frontend.frequencies_hz * frontend.frame_s
        self.register_buffer("cos", torch.tensor(np.cos(expected), dtype=torch.float32), persistent=False)
        self.register_buffer("sin", torch.tensor(np.sin(expected), dtype=torch.float32), persistent=False)

    def forward(self, before: Tensor, after: Tensor) -> tuple[Tensor, Tensor]:
        # One frame times the conjugate of the other, turned back by the expected angle.
        after_real = after[:, :, :, 0]
        after_imag = after[:, :, :, 1]
        before_real = before[:, :, :, 0]
        before_imag = before[:, :, :, 1]
        moved_real = after_real * before_real + after_imag * before_imag
        moved_imag = after_imag * before_real - after_real * before_imag
        # The small real term makes the advance zero, and not rounding noise, where a bin is silent.
        real = moved_real * self.cos + moved_imag * self.sin + _TINY
        imag = moved_imag * self.cos - moved_real * self.sin
        length = (real * real + imag * imag + _TINY * _TINY / 100).sqrt()
        return real / length, imag / length


def previous_frames(spectrum: Tensor) -> Tensor:
    """The spectrum one frame earlier, with silence before its start."""
    return F.pad(spectrum, (0, 0, 0, 0, 0, 0, 1, 0))[:, :-1]


class Picture(nn.Module):
    """Compressed magnitudes as `[batch, channels, frames, bins]`, which is what most published networks read."""

    def __init__(self, frontend: Frontend, level_s: float = 1.0) -> None:
        super().__init__()
        self.past_frames = round(level_s / frontend.frame_s)
        self.loudness = Loudness(self.past_frames, 0)

    def forward(self, spectrum: Tensor) -> Tensor:
        return self.loudness(magnitude(spectrum)).transpose(1, 2)
