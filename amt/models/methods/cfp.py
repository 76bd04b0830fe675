"""Combined frequency and periodicity, after MPE (Su and Yang 2015; thesis 5.2.3).

Published: a pitch must show in the spectrum at its first harmonics, and in the cepstrum at its first multiples of
the period. Ours: a weighted geometric mean of those in place of the yes-or-no tests, and no rule on sparsity.
"""

import math
from collections.abc import Sequence

import numpy as np
import torch
from torch import Tensor
from torch.nn import functional as F

from amt.errors import AmtError
from amt.frontends import cfp
from amt.frontends.base import Frontend
from amt.models.methods.base import Method, best_of_each_semitone
from amt.music.pitch import hz_to_midi


class CFP(Method):
    floor = 3e-3
    index: Tensor

    def __init__(
        self,
        frontend: Frontend,
        harmonics: Sequence[float],
        periods: Sequence[float],
        softness: float,
        heads: Sequence[str] = ("frame",),
    ) -> None:
        super().__init__(frontend, heads)
        if not isinstance(frontend, cfp.CFP):
            raise AmtError("model=cfp needs frontend=cfp")
        self.softness = softness
        total = sum(harmonics) + sum(periods)
        self.weights = [weight / total for weight in (*harmonics, *periods)]
        self.channels = [0] * len(harmonics) + [1] * len(periods)
        above = [12 * math.log2(order + 1) for order in range(len(harmonics))]
        below = [-12 * math.log2(order + 1) for order in range(len(periods))]
        candidates = self.pitches.start + (np.arange(3 * len(self.pitches)) - 1) / 3
        wanted = candidates + np.array(above + below)[:, None]
        nearest = np.abs(wanted[:, :, None] - hz_to_midi(frontend.frequencies_hz)).argmin(axis=2)
        self.register_buffer("index", torch.tensor(nearest), persistent=False)

    def salience(self, spectra: Tensor) -> Tensor:
        planes = spectra[:, :, 0]
        logs = (planes + self.softness * planes.amax(2, keepdim=True) + 1e-9).log()
        terms = [
            weight * logs[:, channel, index]
            for weight, channel, index in zip(self.weights, self.channels, self.index, strict=True)
        ]
        mean = torch.stack(terms).sum(0).exp()
        peaks = mean * (mean == F.max_pool1d(mean[:, None], 5, 1, 2)[:, 0])
        return best_of_each_semitone(peaks, 3)
