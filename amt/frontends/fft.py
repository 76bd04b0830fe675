"""The short-time Fourier transform."""

import numpy as np
import torch
from torch import Tensor
from torch.nn import functional as F

from amt.errors import AmtError
from amt.frontends.base import Frontend


class FFT(Frontend):
    """Bins 1 to `window_samples / 2` of each frame or, with `two_sided`, all of them as Deep Complex takes them."""

    window: Tensor

    def __init__(
        self,
        sample_rate: int = 11025,
        hop_samples: int = 128,
        window_samples: int = 4096,
        taper: bool = True,
        two_sided: bool = False,
    ) -> None:
        if window_samples < 2 or window_samples % 2:
            raise AmtError(f"frontend.window_samples must be even, not {window_samples}")
        half = window_samples // 2
        bins = np.r_[0 : half + 1, 1 - half : 0] if two_sided else np.arange(1, half + 1)
        super().__init__(sample_rate, hop_samples, bins * sample_rate / window_samples, half)
        self.two_sided = two_sided
        window = torch.hann_window(window_samples) if taper else torch.ones(window_samples)
        self.register_buffer("window", window / window.sum(), persistent=False)

    def forward(self, samples: Tensor, trim_frames: int = 0) -> Tensor:
        padded = F.pad(samples, (self.reach_samples - trim_frames * self.hop_samples,) * 2)
        size = 2 * self.reach_samples
        if torch.jit.is_tracing():  # the exporter takes neither complex tensors nor strided views
            parts = torch.stft(padded, size, self.hop_samples, window=self.window, center=False, return_complex=False)
            parts = parts.permute(0, 2, 3, 1)
        else:
            parts = torch.view_as_real(torch.fft.rfft(padded.unfold(1, size, self.hop_samples) * self.window)).mT
        if self.two_sided:
            mirror = parts[..., 1:-1].flip(-1)
            return torch.cat([parts, torch.stack([mirror[:, :, 0], -mirror[:, :, 1]], dim=2)], dim=-1).unsqueeze(2)
        return parts[..., 1:].unsqueeze(2)
