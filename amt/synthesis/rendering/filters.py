"""Colouring a sound, and coloured noise."""

from collections.abc import Callable

import numpy as np
import scipy  # which loads each part on first use; `signal` takes half a second

from amt.synthesis import SAMPLE_RATE
from amt.synthesis.chance import Rng, wander

Response = Callable[[np.ndarray], np.ndarray]
"""The gain at each frequency in Hz."""

TOP_HZ = 0.47 * SAMPLE_RATE
"""No partial is made above this, so none folds down."""

_OCTAVES = np.linspace(4, 13, 256)  # above 1 Hz


def resonances(rng: Rng, depth_db: float) -> Response:
    """Broad hills and narrow peaks, like an instrument's body."""
    hills = wander(rng, len(_OCTAVES), 24)
    peaks = wander(rng, len(_OCTAVES), 4)
    gain = 10 ** (depth_db * (0.8 * hills + 0.7 * peaks) / 20)
    return lambda hz: np.interp(np.log2(hz + 1), _OCTAVES, gain)


def filtered(sound: np.ndarray, response: Response) -> np.ndarray:
    size = scipy.fft.next_fast_len(len(sound) + 1024, real=True)
    gain = response(scipy.fft.rfftfreq(size, 1 / SAMPLE_RATE)).astype(np.float32)
    return scipy.fft.irfft(scipy.fft.rfft(sound, size) * gain, size)[: len(sound)]


def noise_band(rng: Rng, samples: int, centre_hz: float, steepness: float = 1.5) -> np.ndarray:
    """At unit power."""
    white = rng.standard_normal(samples, dtype=np.float32)
    band = filtered(white, lambda hz: 1 / np.cosh(steepness * np.log((hz + 1) / centre_hz)))
    return band / band.std()


def burst(rng: Rng, decay_s: float, centre_hz: float, steepness: float = 1.5) -> np.ndarray:
    samples = round(5 * decay_s * SAMPLE_RATE)
    return noise_band(rng, samples, centre_hz, steepness) * np.exp(-5 * np.arange(samples) / samples)
