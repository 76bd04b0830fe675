"""PEBSI-Lite (Elvander et al. 2016; thesis 5.6.2, equation 45): block-sparse regression by ADMM.

Published: a frame is fitted with harmonic sinusoids on a grid of pitches, under an L1 penalty and a total-variation
penalty along the harmonics, with reweighting. Ours: longer, tapered frames at unit energy; a fixed grid; the
variation of magnitudes, which is what equation 45's phase terms come to; and fixed numbers of iterations.
"""

from collections.abc import Sequence

import numpy as np
import torch
from torch import Tensor
from torch.nn import functional as F

from amt.frontends.base import Frontend
from amt.models.methods.base import Method, require_plain_fft, waveforms
from amt.music.pitch import midi_to_hz

_STEPS = 3  # to a semitone
_RHO = 1.0
_REWEIGHT_EVERY = 10


class PebsiLite(Method):
    pitches = range(36, 89)
    analysis: Tensor
    basis: Tensor

    def __init__(
        self,
        frontend: Frontend,
        harmonics: int,
        sparsity: float,
        variation: float,
        iterations: int,
        heads: Sequence[str] = ("frame",),
    ) -> None:
        super().__init__(frontend, heads)
        require_plain_fft(frontend)
        self.harmonics = harmonics
        self.sparsity = sparsity
        self.variation = variation
        self.iterations = iterations
        pitches = self.pitches.start + (np.arange(_STEPS * len(self.pitches)) - 1) / _STEPS
        cycles = (midi_to_hz(pitches)[:, None] * np.arange(1, harmonics + 1)).ravel() / frontend.sample_rate
        time = np.arange(-frontend.reach_samples, frontend.reach_samples)
        taper = np.cos(np.pi * time / len(time)) / np.sqrt(len(time) / 2)
        atoms = np.exp(2j * np.pi * time[:, None] * cycles) * taper[:, None] * (cycles < 0.49)
        # The taper is even about the frame's centre, so the Gram matrix is real, and of low rank.
        values, vectors = np.linalg.eigh((atoms.conj().T @ atoms).real)
        basis = (vectors * np.sqrt(values.clip(min=0) / (values + _RHO)))[:, values > 1e-2]
        analysis = np.stack([atoms.real, -atoms.imag]) * taper[:, None]
        self.register_buffer("analysis", torch.tensor(analysis, dtype=torch.float32), persistent=False)
        self.register_buffer("basis", torch.tensor(basis, dtype=torch.float32), persistent=False)

    def salience(self, spectra: Tensor) -> Tensor:
        samples = waveforms(spectra)
        samples = samples - 0.7 * samples.roll(1, 1)  # or the strongest low partials would take all
        scale = samples.square().mean(1, keepdim=True).sqrt() + 1e-9
        correlation = (samples / scale) @ self.analysis  # [2, frames, atoms]
        sparse = torch.zeros_like(correlation)
        dual = torch.zeros_like(correlation)
        size = sparse[0].unflatten(1, (-1, self.harmonics))
        slopes = F.pad(size, (0, 1))
        weights = torch.ones_like(size)
        for iteration in range(1, self.iterations + 1):
            target = correlation / _RHO + sparse - dual
            fitted = target - (target @ self.basis) @ self.basis.T + dual
            wanted = torch.hypot(*fitted).unflatten(1, (-1, self.harmonics))
            # One step on the dual of the total-variation problem, going on from the last iteration's.
            smooth = F.pad(wanted + slopes.diff(dim=2), (1, 1))
            slopes = (slopes + smooth.diff(dim=2) / 3).clamp(-self.variation / _RHO, self.variation / _RHO)
            size = (wanted + slopes.diff(dim=2) - self.sparsity * weights / _RHO).relu()
            sparse = fitted * (size / (wanted + 1e-12)).flatten(1)
            dual = fitted - sparse
            if iteration % _REWEIGHT_EVERY == 0:  # a pitch is favoured for having a fundamental
                first = size[:, :, :1]
                weights = 1 / (0.3 + 10 * first / (first.amax(1, keepdim=True) + 1e-12))
        return size.sum(2).unflatten(1, (-1, _STEPS)).sum(2) * scale
