"""A mixing desk's effects, each with settings drawn anew."""

import numpy as np
import scipy

from amt.synthesis import SAMPLE_RATE
from amt.synthesis.chance import Rng, log_uniform
from amt.synthesis.rendering.filters import filtered, noise_band, resonances

_BLOCK = 16  # samples that share one reading of a compressor's level
_BAND_EDGES_HZ = 500 * 2 ** np.arange(0, 4.1, 0.5)


def at_unit_power(sound: np.ndarray) -> np.ndarray:
    """While it sounds."""
    power = sound**2
    return (sound / np.sqrt(power[power >= 1e-3 * power.max()].mean() + 1e-20)).astype(np.float32)


def compressed(rng: Rng, sound: np.ndarray, depth_db: float) -> np.ndarray:
    """With the threshold `depth_db` under the peaks. The attack lets the start of each sound through."""
    block_s = _BLOCK / SAMPLE_RATE
    peaks = np.maximum.reduceat(np.abs(sound), np.arange(0, len(sound), _BLOCK))
    level_db = 20 * np.log10(peaks + 1e-9)
    over_db = (level_db - np.percentile(level_db, 99.5) + depth_db).clip(0, depth_db + 12)
    released_db = log_uniform(rng, 30, 200) * block_s * np.arange(len(peaks))
    held_db = np.maximum.accumulate(over_db + released_db) - released_db
    pole = np.exp(-block_s / log_uniform(rng, 0.001, 0.025))
    reduction_db = rng.uniform(0.5, 0.9) * scipy.signal.lfilter([1 - pole], [1, -pole], held_db)
    return sound * np.repeat(10 ** (-reduction_db / 20), _BLOCK)[: len(sound)].astype(np.float32)


def saturated(sound: np.ndarray, drive: float) -> np.ndarray:
    """`drive` is the highest peak, where 1 is the knee of the curve."""
    return np.tanh(sound * np.float32(drive / max(np.abs(sound).max(), 1e-9)))


def reverberated(rng: Rng, sound: np.ndarray, lasts_s: float, level_db: float) -> np.ndarray:
    """The high frequencies die first."""
    samples = round(min(lasts_s, 1.2) * SAMPLE_RATE)
    time_s = np.arange(samples, dtype=np.float32) / SAMPLE_RATE
    low = noise_band(rng, samples, log_uniform(rng, 300, 900), steepness=1) * np.exp(-6.9 * time_s / lasts_s)
    high = noise_band(rng, samples, 3500, steepness=1) * np.exp(-rng.uniform(7, 14) * time_s / lasts_s)
    response = (low + log_uniform(rng, 0.5, 2.5) * high) * (time_s > log_uniform(rng, 0.002, 0.025))
    response *= 10 ** (level_db / 20) / np.linalg.norm(response)
    return sound + scipy.signal.fftconvolve(sound, response)[: len(sound)]


def echoed(rng: Rng, sound: np.ndarray) -> np.ndarray:
    """One faint repeat."""
    delay = round(log_uniform(rng, 0.08, 0.4) * SAMPLE_RATE)
    return sound + log_uniform(rng, 0.05, 0.2) * np.pad(sound, (delay, 0))[: len(sound)]


def ringing(sound: np.ndarray, hz: float, lasts_s: float, gain: float) -> np.ndarray:
    """With one narrow resonance, which falls by 60 dB in `lasts_s`."""
    resonator = scipy.signal.iirpeak(hz, np.pi * hz * lasts_s / 6.9, SAMPLE_RATE)
    return sound + gain * scipy.signal.lfilter(*resonator, sound).astype(np.float32)


def shelved(sound: np.ndarray, corner_hz: float, treble_db: float) -> np.ndarray:
    """All above the corner is changed by `treble_db`."""
    return filtered(sound, lambda hz: 10 ** (treble_db / 20 * hz**2 / (hz**2 + corner_hz**2)))


def brightened(rng: Rng, sound: np.ndarray, slope_db: float, low_cut_hz: float) -> np.ndarray:
    """Lift the treble towards a spectrum whose octaves each have `slope_db` more power than the one below.

    Sampled instruments are mostly duller than those on records, where the backing hides the cymbals.
    """
    size = scipy.fft.next_fast_len(len(sound), real=True)
    power = np.abs(scipy.fft.rfft(sound, size)) ** 2
    starts = (_BAND_EDGES_HZ[:-1] * size / SAMPLE_RATE).astype(int)
    bands_db = 10 * np.log10(np.add.reduceat(power, starts) + 1e-12)
    octaves = np.log2(_BAND_EDGES_HZ[:-1]) + 0.25
    wanted_db = 10 * np.log10(power.sum() + 1e-12) - 10 + slope_db * (octaves - octaves[0])
    lift = 10 ** ((wanted_db - bands_db).clip(0, np.linspace(4, 30, len(octaves))) / 20)
    colour = resonances(rng, depth_db=1.5)

    def response(hz: np.ndarray) -> np.ndarray:
        treble = np.interp(np.log2(hz + 1), np.append(8, octaves), np.append(1, lift))
        return treble * colour(hz) * hz**2 / (hz**2 + low_cut_hz**2)

    return filtered(sound, response)
