"""Explaining a spectrum as a sum of harmonic templates, by multiplicative updates."""

from collections.abc import Iterable, Sequence

import numpy as np
import torch
from torch import Tensor

from amt.frontends.base import Frontend, magnitude
from amt.models.methods.base import Method
from amt.music.pitch import midi_to_hz

_HARMONICS = 12
_STEPS = 5  # measured tones to a semitone
_NOISE_BANDS = 10
_TINY = 1e-9


class Factorisation(Method):
    """Each pitch has a template for each of its `slopes`, at each of `shifts` semitones, beside broad bands for noise.

    A template is a mix of the frontend's responses to its partials; `profiles` holds the mixes, which `fit` learns.
    Magnitudes are raised to `power` first, the divergence is `beta`, and `sparsity` over 1 favours fewer pitches.
    """

    abstract = True
    floor = 0.03
    profiles: Tensor
    partials: Tensor
    noise: Tensor

    def __init__(
        self,
        frontend: Frontend,
        slopes: Sequence[float],
        shifts: Sequence[float],
        beta: float,
        sparsity: float,
        power: float,
        iterations: int,
        heads: Sequence[str],
    ) -> None:
        super().__init__(frontend, heads)
        self.beta = beta
        self.sparsity = sparsity
        self.power = power
        self.iterations = iterations
        orders = np.arange(1, _HARMONICS + 1)
        semitones = np.arange(len(self.pitches))[:, None, None] + np.array(shifts)[:, None] + 12 * np.log2(orders)
        tone = np.rint((semitones + 1) * _STEPS).astype(int)
        hz = torch.tensor(midi_to_hz(self.pitches.start - 1 + np.arange(tone.max() + 1) / _STEPS))[:, None]
        middle = frontend.reach_samples // frontend.hop_samples + 1
        time_s = torch.arange(2 * middle * frontend.hop_samples) / frontend.sample_rate
        tones = ((2 * torch.pi * hz * time_s).sin() * (hz < frontend.sample_rate / 2)).float()
        responses = magnitude(frontend(tones)[:, middle, 0]) ** power
        bands = torch.linspace(0, _NOISE_BANDS - 1, responses.shape[1]) - torch.arange(_NOISE_BANDS)[:, None]
        self.register_buffer("partials", responses[torch.tensor(tone)], persistent=False)
        self.register_buffer("noise", (1 - bands.abs()).relu(), persistent=False)
        profiles = torch.tensor(orders ** -np.array(slopes, dtype=float)[:, None], dtype=torch.float32)
        self.register_buffer("profiles", profiles.repeat(len(self.pitches), 1, 1))

    def salience(self, spectra: Tensor) -> Tensor:
        gains = self._explain(magnitude(spectra[:, 0]) ** self.power, self._templates())
        return self._by_pitch(gains).sum(2)

    def fit(self, examples: Iterable[tuple[Tensor, Tensor]]) -> None:
        """Allow only the labelled pitches, and move the profiles part of the way to what then fits best."""
        for spectra, sounding in examples:
            observed = magnitude(spectra[:, 0]) ** self.power
            templates = self._templates()
            observed = observed / (observed.sum(1, keepdim=True) + _TINY)
            gains = self._explain(observed, templates, sounding > 0.5)
            own = self._by_pitch(gains).unflatten(2, (self.profiles.shape[1], -1))
            wanted = self._by_partial(own, observed / (gains @ templates + _TINY))
            given = self._by_partial(own, torch.ones_like(observed))
            prior = 0.2 * given.mean() + _TINY  # so that pitches seen little stay as they are
            self.profiles *= ((wanted + prior) / (given + prior)) ** 0.3
            self.profiles /= self.profiles.amax(2, keepdim=True)

    def _by_partial(self, gains: Tensor, spectra: Tensor) -> Tensor:
        """How much of `spectra` falls on each partial of each template, pooled over neighbouring pitches.

        The indices are time, pitch, slope, shift (k), harmonic and bin.
        """
        weighted = torch.einsum("tpsk,tb->pskb", gains, spectra)
        shares = torch.einsum("pskb,pkhb->psh", weighted, self.partials)
        return torch.stack([shares.roll(shift, 0) for shift in range(-2, 3)]).sum(0)

    def _templates(self) -> Tensor:
        templates = torch.cat([torch.einsum("psh,pkhb->pskb", self.profiles, self.partials).flatten(0, 2), self.noise])
        return templates / (templates.sum(1, keepdim=True) + _TINY)

    def _by_pitch(self, gains: Tensor) -> Tensor:
        return gains[:, :-_NOISE_BANDS].unflatten(1, (len(self.pitches), -1))

    def _explain(self, observed: Tensor, templates: Tensor, allowed: Tensor | None = None) -> Tensor:
        """Gains `[frames, templates]`."""
        total = observed.sum(1, keepdim=True) + _TINY
        observed = observed / total
        gains = observed.new_full((len(observed), len(templates)), 1 / len(templates))
        if allowed is not None:
            self._by_pitch(gains).mul_(allowed[:, :, None])
        for _ in range(self.iterations):
            model = gains @ templates + _TINY
            gains = gains * ((observed * model ** (self.beta - 2)) @ templates.T)
            if self.beta != 1:  # at 1 the divisor is each template's sum, which is 1
                gains /= model ** (self.beta - 1) @ templates.T + _TINY
            if self.sparsity != 1:
                shares = self._by_pitch(gains).sum(2, keepdim=True) + _TINY
                sharper = shares**self.sparsity
                self._by_pitch(gains).mul_(
                    sharper / shares * shares.sum(1, keepdim=True) / sharper.sum(1, keepdim=True)
                )
            gains.clamp_(min=1e-20 * (allowed is None))
        return gains * total
