"""Subharmonic summation on a multi-resolution FFT, after KD (Dressler 2017; thesis 3.2.1, 5.4.3).

Published: long windows for low frequencies and short ones for high, each peak voting for its subharmonics, and the
strongest pitch removed in turn. Ours: Hermes's weights of 0.84 a harmonic, the band edges, whitening, and the shared
decoders in place of KD's tracking of tones and envelopes.
"""

from collections.abc import Sequence
from itertools import pairwise

import numpy as np
import torch
from torch import Tensor

from amt.errors import AmtError
from amt.frontends.base import Frontend, magnitude
from amt.models.methods.base import Method
from amt.models.methods.partials import HARMONICS, Canceller, spectral_peaks


class Subharmonic(Method):
    def __init__(
        self,
        frontend: Frontend,
        edges_hz: Sequence[float],
        decay: float,
        rounds: int,
        whitening: float,
        depth: float,
        heads: Sequence[str] = ("frame",),
    ) -> None:
        super().__init__(frontend, heads)
        if len(edges_hz) != frontend.channels - 1:
            raise AmtError(f"model.edges_hz needs {frontend.channels - 1} edges, to part this frontend's windows")
        self.bands = list(pairwise([0, *edges_hz, np.inf]))
        self.spacing_hz = frontend.frequencies_hz[0]
        self.canceller = Canceller(
            self.pitches, np.tile(decay ** (HARMONICS - 1), (len(self.pitches), 1)), rounds, whitening, depth
        )

    def salience(self, spectra: Tensor) -> Tensor:
        hz, amplitudes = spectral_peaks(magnitude(spectra), self.spacing_hz)
        own = torch.stack(
            [(low <= hz[:, index]) & (hz[:, index] < high) for index, (low, high) in enumerate(self.bands)], dim=1
        )
        return self.canceller(hz.flatten(1), (amplitudes * own).flatten(1))
