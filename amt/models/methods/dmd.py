"""Dynamic mode decomposition, after PR (Pogorelyuk and Rowley 2017; thesis 5.4.5).

Published: a frame's sinusoids are the eigenvalues of the linear system that best predicts it; pitches are then taken
in order of salience, their overtones penalised. Ours: the delay embedding's size and rank, amplitudes by projecting
the frame on each mode, and the salience.
"""

from collections.abc import Sequence

import numpy as np
import torch
from torch import Tensor

from amt.frontends.base import Frontend
from amt.models.methods.base import Method, require_plain_fft, waveforms
from amt.models.methods.partials import HARMONICS, Canceller


class DMD(Method):
    def __init__(
        self,
        frontend: Frontend,
        delays: int,
        rank: int,
        rounds: int,
        whitening: float,
        depth: float,
        heads: Sequence[str] = ("frame",),
    ) -> None:
        super().__init__(frontend, heads)
        require_plain_fft(frontend)
        self.delays = delays
        self.rank = rank
        self.sample_rate = frontend.sample_rate
        self.canceller = Canceller(
            self.pitches, np.tile(HARMONICS**-0.8, (len(self.pitches), 1)), rounds, whitening, depth
        )

    def salience(self, spectra: Tensor) -> Tensor:
        samples = waveforms(spectra)
        states = (samples / (samples.abs().amax(1, keepdim=True) + 1e-9)).unfold(1, self.delays, 1)
        before = states[:, :-1]
        after = states[:, 1:]
        energies, basis = torch.linalg.eigh(before.mT @ before)
        energies = energies[..., -self.rank :]
        basis = basis[..., -self.rank :]
        dynamics = (after @ basis).mT @ (before @ basis) / (energies[:, None] + 1e-6)
        angles = torch.linalg.eigvals(dynamics).angle().abs()
        time = torch.arange(samples.shape[1], device=samples.device)
        tapered = (samples * torch.hann_window(len(time), device=samples.device) * 2 / len(time))[:, :, None]
        phases = angles[:, :, None] * time
        amplitudes = torch.hypot(phases.cos() @ tapered, phases.sin() @ tapered)[:, :, 0]
        return self.canceller(angles * self.sample_rate / (2 * torch.pi), amplitudes)
