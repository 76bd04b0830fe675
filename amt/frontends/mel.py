"""Mel bands (thesis equation 4), from nnAudio's filters. Its own layer takes twenty times as long over the FFT."""

import numpy as np
from nnAudio.librosa_functions import get_mel, mel_frequencies

from amt.frontends.filterbank import Filterbank


def mel_centres_hz(bins: int, lowest_hz: float, sample_rate: int) -> np.ndarray:
    return mel_frequencies(bins + 2, lowest_hz, sample_rate / 2, htk=True)[1:-1]


class Mel(Filterbank):
    def __init__(
        self,
        sample_rate: int = 16000,
        hop_samples: int = 512,
        window_samples: int = 2048,
        bins: int = 229,
        lowest_hz: float = 30.0,
    ) -> None:
        weights = get_mel(sample_rate, window_samples, bins, lowest_hz, sample_rate / 2, htk=True)
        super().__init__(sample_rate, hop_samples, weights, mel_centres_hz(bins, lowest_hz, sample_rate))
