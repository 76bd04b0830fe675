"""Augmentation of a batch on its device. All filters are applied together, in one Fourier transform."""

import math
from dataclasses import dataclass

import numpy as np
import torch
from scipy.fft import next_fast_len
from torch import Tensor
from torch.nn import functional as F

from amt.settings import Amount, Positive, Share, Whole

_GUARD = 256  # samples kept clear of the transform's wrap-around


@dataclass(frozen=True)
class Augmentation:
    """Every effect is off at 0. `bandwidth`, `reverb`, `noise` and `mix` are the shares of excerpts that get them."""

    pitch_shift: Whole = 0
    """Up to this many semitones either way, by resampling, so the tempo moves too."""
    detune_cents: Amount = 0.0
    """A standard deviation."""
    gain_db: Amount = 0.0
    equaliser_db: Amount = 0.0
    bandwidth: Share = 0.0
    reverb: Share = 0.0
    reverb_s: Positive = 0.8
    """How much of a room's response is kept. It dies away in 0.2 s to a little over twice this."""
    reverb_db: float = 3.0
    """The most by which a room is louder than the direct sound."""
    noise: Share = 0.0
    mix: Share = 0.0

    @property
    def _resamples(self) -> bool:
        return bool(self.pitch_shift or self.detune_cents)

    @property
    def _filters(self) -> bool:
        return bool(self._resamples or self.equaliser_db or self.bandwidth or self.reverb or self.noise)

    def span(self, samples: int, sample_rate: int) -> tuple[int, int]:
        """To end up with `samples`: how many to read before the excerpt's start, and how many in all."""
        if not self._filters:
            return 0, samples
        lead = _GUARD + round(self.reverb_s * sample_rate) * bool(self.reverb)
        fastest = 2 ** ((self.pitch_shift + 0.5) / 12) if self._resamples else 1
        return lead, next_fast_len(lead + math.ceil(samples * fastest) + _GUARD, real=True)

    def draw_shifts(self, rng: np.random.Generator, count: int) -> tuple[np.ndarray, np.ndarray]:
        """Semitones by which labels move, and the playback speeds, which include the detuning."""
        semitones = rng.integers(-self.pitch_shift, self.pitch_shift + 1, count)
        cents = rng.normal(0, self.detune_cents, count).clip(-35, 35)
        return semitones, (2 ** (semitones / 12 + cents / 1200)).astype(np.float32)

    @torch.no_grad()
    def __call__(
        self, audio: Tensor, speeds: Tensor, targets: Tensor, samples: int, sample_rate: int
    ) -> tuple[Tensor, Tensor]:
        """`audio` is as long as `span` says. Draws come from torch's global generator."""
        audio = audio.float()
        if self._filters:
            audio = self._filter(audio, speeds[:, None], samples, sample_rate)
        if self.mix and len(audio) > 1:
            chosen = _chance(audio, self.mix)
            audio = audio + chosen * _uniform(audio, 0.5, 1.0) * audio.roll(1, 0)
            targets = torch.maximum(targets, chosen[:, :, None] * targets.roll(1, 0))
        if self.gain_db:
            audio = audio * 10 ** (_uniform(audio, -self.gain_db, self.gain_db) / 20)
        return audio, targets

    def _filter(self, audio: Tensor, speeds: Tensor, samples: int, sample_rate: int) -> Tensor:
        lead, length = self.span(samples, sample_rate)
        spectrum = torch.fft.rfft(audio)
        hz = torch.fft.rfftfreq(length, 1 / sample_rate, device=audio.device).clamp(min=10)
        octave = torch.log2(hz / 1000)
        gain = torch.ones_like(spectrum.real)
        if self.equaliser_db:
            knots = self.equaliser_db * _uniform(audio, 0.3, 1.3) * torch.randn(len(audio), 16, device=audio.device)
            position = ((octave + 7) * 1.3).clamp(0, 14.99)
            decibels = torch.lerp(knots[:, position.long()], knots[:, position.long() + 1], position.frac())
            decibels += self.equaliser_db / 2 * _uniform(audio, -1, 1) * octave.clamp(min=-3)
            gain *= torch.exp(decibels * (math.log(10) / 20))
        if self.bandwidth:
            above = octave - _uniform(audio, 1.3, 3)
            below = _uniform(audio, -5, -2) - octave
            gain *= 1 - _chance(audio, self.bandwidth) * torch.sigmoid(above * _uniform(audio, 4, 30))
            gain *= 1 - _chance(audio, self.bandwidth) * torch.sigmoid(below * 3)
        spectrum *= gain
        if self.reverb:
            spectrum *= 1 + _chance(audio, self.reverb) * self._room(audio, sample_rate) / (
                1 + hz / _uniform(audio, 2000, 9000)
            )
        if self.noise:
            noise = torch.randn_like(spectrum) * torch.exp(-_uniform(audio, 0, 0.9) * octave.clamp(min=-5.5))
            level = _chance(audio, self.noise) * 10 ** (-_uniform(audio, 15, 55) / 20)
            spectrum += noise * (level * _norm(spectrum) / _norm(noise))
        if not self._resamples:
            return torch.fft.irfft(spectrum, length)[:, lead : lead + samples]
        spectrum *= torch.sigmoid((0.48 * sample_rate / speeds.clamp(min=0.96) - hz) / 25)  # or it would fold down
        return _read_at(2 * torch.fft.irfft(spectrum, 2 * length), 2 * lead, 2 * speeds, samples)

    def _room(self, audio: Tensor, sample_rate: int) -> Tensor:
        """The spectrum of decaying noise, from 18 dB below the direct sound to `reverb_db` above it."""
        time_s = torch.arange(round(self.reverb_s * sample_rate), device=audio.device) / sample_rate
        lasts_s = 0.2 * (11.25 * self.reverb_s) ** _uniform(audio, 0, 1)
        envelope = torch.exp(-6.9 * time_s / lasts_s) * (time_s > _uniform(audio, 0.002, 0.03))
        response = F.normalize(torch.randn_like(envelope) * envelope, dim=1)
        return torch.fft.rfft(response * 10 ** (_uniform(audio, -18, self.reverb_db) / 20), audio.shape[1])


def _uniform(like: Tensor, low: float, high: float) -> Tensor:
    return torch.empty(len(like), 1, device=like.device).uniform_(low, high)


def _chance(like: Tensor, share: float) -> Tensor:
    return (_uniform(like, 0, 1) < share).float()


def _norm(spectrum: Tensor) -> Tensor:
    return torch.view_as_real(spectrum).flatten(1).norm(dim=1, keepdim=True)


def _read_at(audio: Tensor, start: int, steps: Tensor, count: int) -> Tensor:
    """Cubic interpolation of each row at start + step * (0, 1, ...)."""
    # float32 cannot hold a late position to a small part of a sample, so the step is split in a coarse part,
    # whose multiples are exact, and a small remainder.
    index = torch.arange(count, device=audio.device)
    coarse = (steps * 4096).round()
    whole = coarse.long() * index
    rest = (whole & 4095) / 4096 + (steps - coarse / 4096) * index
    floor = rest.floor()
    t = rest - floor
    at = (whole >> 12) + floor.long()
    a, b, c, d = (audio[:, start + shift :].gather(1, at) for shift in (-1, 0, 1, 2))
    return b + 0.5 * t * (c - a + t * (2 * a - 5 * b + 4 * c - d + t * (3 * (b - c) + d - a)))
