"""The harmonic CQT (Bittner et al. 2017): channel h holds the magnitude at h times each bin's frequency.

The channels are shifts of one wide CQT, to the nearest bin, and are zero above half the sample rate.
"""

import math
from collections.abc import Sequence

import torch
from torch import Tensor
from torch.nn import functional as F

from amt.frontends.base import Frontend, magnitude, without_phase
from amt.frontends.cqt import CQT, constant_q


class HCQT(Frontend):
    def __init__(
        self,
        sample_rate: int = 16000,
        hop_samples: int = 512,
        lowest_hz: float = 27.5,
        bins: int = 264,
        bins_per_octave: int = 36,
        harmonics: Sequence[float] = (0.5, 1, 2, 3, 4, 5),
        max_kernel_samples: int | None = 4096,
    ) -> None:
        shifts = [round(bins_per_octave * math.log2(harmonic / min(harmonics))) for harmonic in harmonics]
        bottom_hz = lowest_hz * min(harmonics)
        heard = min(bins + max(shifts), int(bins_per_octave * math.log2(0.49 * sample_rate / bottom_hz)))
        cqt = CQT(sample_rate, hop_samples, bottom_hz, heard, bins_per_octave, 1.0, max_kernel_samples)
        super().__init__(
            sample_rate,
            hop_samples,
            constant_q(lowest_hz, bins, bins_per_octave, sample_rate),
            cqt.reach_samples,
            len(shifts),
        )
        self.cqt = cqt
        self.shifts = shifts
        self.unheard = bins + max(shifts) - heard

    def forward(self, samples: Tensor) -> Tensor:
        wide = F.pad(magnitude(self.cqt(samples)), (0, self.unheard))
        return without_phase(
            torch.cat([wide[..., shift : shift + len(self.frequencies_hz)] for shift in self.shifts], dim=2)
        )
