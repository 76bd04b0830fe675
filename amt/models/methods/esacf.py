"""The enhanced summary autocorrelation (Tolonen and Karjalainen 2000; thesis 5.6.3).

Published: a channel below 1 kHz and the rectified envelope of one above, their generalised autocorrelations summed,
and copies stretched in time taken off to remove repeated peaks. Ours: whitening and filtering in the frequency
domain in place of warped linear prediction, and a tuned threshold in place of a given number of sources.
"""

from collections.abc import Sequence

import numpy as np
import torch
from torch import Tensor
from torch.nn import functional as F

from amt.frontends.base import Frontend
from amt.models.methods.base import Method, best_of_each_semitone, require_plain_fft, waveforms
from amt.music.pitch import midi_to_hz

_STEPS = 5  # to a semitone


class ESACF(Method):
    floor = 1e-3
    combs: Tensor
    low: Tensor

    def __init__(
        self, frontend: Frontend, power: float, stretches: int, whitening: float, heads: Sequence[str] = ("frame",)
    ) -> None:
        super().__init__(frontend, heads)
        require_plain_fft(frontend)
        self.power = power
        self.whitening = whitening
        hz = np.fft.rfftfreq(4 * frontend.reach_samples, 1 / frontend.sample_rate)
        pitches = self.pitches.start + (np.arange(_STEPS * len(self.pitches)) - _STEPS // 2) / _STEPS
        lags_s = 1 / (np.arange(1, stretches + 1)[:, None] * midi_to_hz(pitches))
        combs = np.cos(2 * np.pi * hz[:, None] * lags_s[:, None, :])
        self.register_buffer("combs", torch.tensor(combs, dtype=torch.float32), persistent=False)
        self.register_buffer(
            "low", torch.tensor(1 / np.hypot(1, (hz / 1000) ** 2), dtype=torch.float32), persistent=False
        )

    def salience(self, spectra: Tensor) -> Tensor:
        samples = waveforms(spectra)
        size = samples.shape[1]
        spectrum = torch.fft.rfft(samples * torch.hann_window(size, device=samples.device), 2 * size, norm="forward")
        envelope = _local_mean(spectrum.abs().square()).sqrt() + 1e-9
        spectrum = spectrum * (envelope.amax(1, keepdim=True) / envelope).clamp(max=100) ** self.whitening
        rectified = torch.fft.rfft(torch.fft.irfft(spectrum * (1 - self.low**2).sqrt()).relu())
        summary = (spectrum * self.low).abs() ** self.power + (rectified * self.low).abs() ** self.power
        correlations = ((summary - _local_mean(summary)) @ self.combs).relu()
        enhanced = (correlations[0] - correlations[1:].sum(0)).relu()
        peaks = enhanced * (enhanced == F.max_pool1d(enhanced[:, None], 7, 1, 3)[:, 0])
        return best_of_each_semitone(peaks, _STEPS)


def _local_mean(spectrum: Tensor) -> Tensor:
    reach = spectrum.shape[1] // 16
    return F.avg_pool1d(spectrum[:, None], 2 * reach + 1, 1, reach, count_include_pad=False)[:, 0]
