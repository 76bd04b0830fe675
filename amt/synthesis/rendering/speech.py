"""The syllables of recorded speech, as spectral envelopes without a pitch, so that they can be sung on any note."""

from dataclasses import dataclass
from functools import cache
from pathlib import Path

import numpy as np
import scipy
from numpy.lib.stride_tricks import sliding_window_view

from amt.audio import read_audio
from amt.errors import AmtError
from amt.files.folders import find_audio
from amt.synthesis import SAMPLE_RATE
from amt.synthesis.performing.gestures import CONTROL_RATE

_LONGEST_S = 60  # of each file; the rest is not used
_WINDOW = 512
_POLES = 20
_EMPHASIS = 0.95
_PERIODS = slice(SAMPLE_RATE // 400, SAMPLE_RATE // 70)  # of a speaking voice, in samples
_LOW_VOICE_HZ = 115
_VOICED_CORRELATION = 0.5
_SHORTEST_SYLLABLE = 20  # frames
_LONGEST_HALF = 40  # frames from a vowel's peak to either end of its syllable
_HZ = np.fft.rfftfreq(_WINDOW, 1 / SAMPLE_RATE)


@dataclass(frozen=True)
class Speaker:
    envelopes: np.ndarray
    """Log magnitudes `[frames, bins]`, with frames at the rate of a gesture's curves."""
    syllables: list[tuple[int, int, int]]
    """The frames at which each one's voiced part starts, is loudest, and ends."""
    formant_scale: float
    """Against a low voice's, as guessed from the pitch."""

    def gain(self, frames: np.ndarray, hz: np.ndarray) -> np.ndarray:
        """At the frequencies `[harmonics, points]`, in the frames `[points]`. Neither need be whole."""
        places = np.broadcast_arrays(frames, hz / _HZ[1])
        return np.exp(scipy.ndimage.map_coordinates(self.envelopes, places, order=1, mode="nearest"))


@cache
def speakers(folder: Path | None) -> list[Speaker]:
    """One for each file in the folder's `speech/`."""
    if folder is None or not (folder / "speech").is_dir():
        return []
    return [_speaker(path) for path in find_audio(folder / "speech")]


def _speaker(path: Path) -> Speaker:
    sound = np.pad(read_audio(path, SAMPLE_RATE)[: _LONGEST_S * SAMPLE_RATE], _WINDOW // 2)
    frames = sliding_window_view(sound, _WINDOW)[:: SAMPLE_RATE // CONTROL_RATE]
    power = np.abs(scipy.fft.rfft(frames * np.hanning(_WINDOW).astype(np.float32), 2 * _WINDOW)) ** 2 + 1e-12
    correlation = scipy.fft.irfft(power)
    voiced = correlation[:, _PERIODS].max(axis=1) > _VOICED_CORRELATION * correlation[:, 0]
    syllables = _syllables(10 * np.log10(correlation[:, 0]), voiced)
    if not syllables:
        raise AmtError(f"{path}: holds no speech")
    flattened = power[[vowel for _, vowel, _ in syllables]] ** 0.25  # or a strong formant would pass for the pitch
    periods = _PERIODS.start + scipy.fft.irfft(flattened)[:, _PERIODS].argmax(axis=1)
    pitch_hz = SAMPLE_RATE / np.median(periods)
    return Speaker(_envelopes(power), syllables, formant_scale=(pitch_hz / _LOW_VOICE_HZ) ** 0.25)


def _syllables(level_db: np.ndarray, voiced: np.ndarray) -> list[tuple[int, int, int]]:
    """Each reaches from a peak of the level to the dips on either side, as far as the voice sounds."""
    level_db = scipy.ndimage.gaussian_filter1d(level_db, 3)
    vowels, _ = scipy.signal.find_peaks(level_db, height=level_db.max() - 15, prominence=3)
    dips, _ = scipy.signal.find_peaks(-level_db, prominence=3)
    silent = np.flatnonzero(~voiced | (level_db < level_db.max() - 30))
    borders = np.unique([0, *dips, *silent, len(level_db) - 1])
    syllables = []
    for vowel in vowels[voiced[vowels]].tolist():
        after = borders.searchsorted(vowel)
        first = max(int(borders[after - 1]), vowel - _LONGEST_HALF)
        last = min(int(borders[after]), vowel + _LONGEST_HALF)
        if last - first >= _SHORTEST_SYLLABLE:
            syllables.append((first, vowel, last))
    return syllables


def _envelopes(power: np.ndarray) -> np.ndarray:
    """By linear prediction. The treble is lifted for it, and the peaks widened so that they miss single harmonics."""
    emphasis = np.abs(scipy.fft.rfft([1, -_EMPHASIS], 2 * _WINDOW)).astype(np.float32)
    lags = np.arange(_POLES + 1)
    correlation = scipy.fft.irfft(power * emphasis**2)[:, lags] * np.exp(-((lags / 70) ** 2))
    correlation[:, 0] *= 1 + 1e-4
    matrices = correlation[:, scipy.linalg.toeplitz(lags[:-1])]
    predictors = np.linalg.solve(matrices, correlation[:, 1:, None])[..., 0]
    whitening = np.abs(scipy.fft.rfft(np.insert(-predictors, 0, 1, axis=1), _WINDOW))
    envelopes = 1 / (whitening * emphasis[::2])
    envelopes /= np.linalg.norm(envelopes, axis=1, keepdims=True)
    return scipy.ndimage.gaussian_filter1d(np.log(envelopes), 1.5, axis=0).astype(np.float32)
