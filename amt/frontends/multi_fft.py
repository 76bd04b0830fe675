"""The multi-resolution FFT: one channel for each window length, all on the longest one's bins."""

from collections.abc import Sequence

import torch
from torch import Tensor, nn
from torch.nn import functional as F

from amt.frontends.base import Frontend
from amt.frontends.fft import FFT


class MultiFFT(Frontend):
    def __init__(
        self, sample_rate: int = 11025, hop_samples: int = 384, windows_samples: Sequence[int] = (4096, 2048, 1024)
    ) -> None:
        longest = max(windows_samples)
        transforms = [FFT(sample_rate, hop_samples, longest) for _ in windows_samples]
        super().__init__(sample_rate, hop_samples, transforms[0].frequencies_hz, longest // 2, len(transforms))
        for transform, length in zip(transforms, windows_samples, strict=True):
            before = longest // 2 - length // 2
            transform.window = F.pad(torch.hann_window(length) * 2 / length, (before, longest - length - before))
        self.transforms = nn.ModuleList(transforms)

    def forward(self, samples: Tensor) -> Tensor:
        return torch.cat([transform(samples) for transform in self.transforms], dim=2)
