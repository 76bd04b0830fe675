"""Finding pitches among sinusoids, by taking the most salient one and cancelling its partials, again and again."""

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn import functional as F

from amt.models.methods.base import best_of_each_semitone
from amt.music.pitch import midi_to_hz

_STEPS = 5  # to a semitone
_SEMITONES = 84
HARMONICS = np.arange(1, 13)


def spectral_peaks(magnitudes: Tensor, spacing_hz: float) -> tuple[Tensor, Tensor]:
    """Each inner bin's frequency, refined by a parabola, and its magnitude if it is a peak. There is no DC bin."""
    below, own, above = (magnitudes + 1e-9).log().unfold(-1, 3, 1).unbind(-1)
    offset = ((below - above) / (2 * (below - 2 * own + above) - 1e-9)).clamp(-0.5, 0.5)
    bins = torch.arange(2, magnitudes.shape[-1], device=magnitudes.device)
    return (bins + offset) * spacing_hz, magnitudes[..., 1:-1] * ((own > below) & (own >= above))


class Canceller(nn.Module):
    """`weights` is `[pitches, HARMONICS]`. `whitening` is the share of the envelope, in dB, that is removed."""

    combs: Tensor
    masks: Tensor
    envelope: Tensor

    def __init__(self, pitches: range, weights: np.ndarray, rounds: int, whitening: float, depth: float) -> None:
        super().__init__()
        self.rounds = rounds
        self.whitening = whitening
        self.lowest_hz = float(midi_to_hz(pitches.start - (_STEPS // 2) / _STEPS))
        grid = np.arange(_SEMITONES * _STEPS)
        distance = np.abs(grid - (grid[: len(pitches) * _STEPS, None] + 12 * _STEPS * np.log2(HARMONICS))[:, :, None])
        weights = np.repeat(weights, _STEPS, axis=0)[:, :, None]
        hz = self.lowest_hz * 2 ** (grid / 12 / _STEPS)
        bands = 21.4 * np.log10(1 + hz / 229)
        arrays = {
            "combs": (weights * (1 - distance / 2.5).clip(min=0)).sum(axis=1).T,
            # The fundamental goes whole; higher partials may belong to other notes too.
            "masks": 1 - (np.where(HARMONICS == 1, 1, depth)[:, None] * (distance <= 2.5)).max(axis=1),
            "envelope": np.exp(-(((bands - bands[:, None]) / 2.5) ** 2)),
        }
        for name, array in arrays.items():
            self.register_buffer(name, torch.tensor(array, dtype=torch.float32), persistent=False)

    def forward(self, hz: Tensor, amplitudes: Tensor) -> Tensor:
        """Sinusoids `[frames, any]` to the salience `[frames, pitches]` of each pitch when it was taken."""
        size = len(self.envelope)
        index = (12 * _STEPS * torch.log2(hz.clamp(min=1) / self.lowest_hz)).round().clamp(-1, size).long() + 1
        left = amplitudes.new_zeros(len(hz), size + 2).scatter_reduce(1, index, amplitudes, "amax")[:, 1:-1]
        power = left.square() @ self.envelope
        peak = left.amax(1, keepdim=True) + 1e-9
        left = left * (power / peak**2 + 1e-4) ** (-self.whitening / 2)
        found = left.new_zeros(len(hz), self.combs.shape[1])
        for _ in range(self.rounds):
            # A candidate with nothing at its own pitch is most often the common root of other notes.
            present = F.max_pool1d(left[:, None], 5, 1, 2)[:, 0, : found.shape[1]] / peak
            strength, best = ((left @ self.combs) * (present / (present + 0.05))).max(1, keepdim=True)
            found.scatter_reduce_(1, best, strength, "amax")
            left = left * self.masks[best[:, 0]]
        return best_of_each_semitone(found, _STEPS)
