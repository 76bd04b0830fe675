"""What a player makes of a wind's, a bowed string's or a voice's tone.

Sampled notes are mostly loud and even. Chamber music is mostly not, and a soft note is a dull one: between forte and
piano a horn's eighth partial falls by some 30 dB more than its first.
"""

from dataclasses import dataclass, replace

import numpy as np
import scipy
import torch

from amt.music.pitch import midi_to_hz
from amt.synthesis import SAMPLE_RATE
from amt.synthesis.chance import Rng, log_uniform, wander
from amt.synthesis.instruments import Instrument

_WINDOW = torch.hann_window(512).sqrt()
_HOP = 256
_HZ = np.fft.rfftfreq(len(_WINDOW), 1 / SAMPLE_RATE).astype(np.float32)
_KNEE_PARTIAL = 5  # of an instrument's lowest note. Its main formant lies near there, and the treble above.
_TREBLE_OCTAVES = 4  # over which the treble's fall levels off


@dataclass(frozen=True)
class _Habits:
    dullness: tuple[float, float]
    """The range of how much faster than a sampled note's the treble falls, in dB an octave."""
    dulling: float
    """How many more dB an octave it falls for each dB by which the player eases off."""
    air_db: tuple[float, float]
    """The range of the noise of breath or bow, against the tone."""
    echo_db: tuple[float, float]
    """The range of the body's ringing, or of the nearest reflections, against the direct sound."""


_FAMILY_HABITS = {
    "brass": _Habits(dullness=(-1, 13), dulling=0.55, air_db=(-60, -36), echo_db=(-22, -6)),
    "reed": _Habits(dullness=(-1, 11), dulling=0.35, air_db=(-52, -28), echo_db=(-18, -3)),
    "clarinet": _Habits(dullness=(-2, 9), dulling=0.4, air_db=(-52, -32), echo_db=(-18, -3)),
    "flute": _Habits(dullness=(-4, 4), dulling=0.35, air_db=(-38, -16), echo_db=(-18, -3)),
    "bowed": _Habits(dullness=(-1, 5), dulling=0.15, air_db=(-42, -20), echo_db=(-10, 3)),
    "voice": _Habits(dullness=(-1, 3), dulling=0.25, air_db=(-36, -11), echo_db=(-24, -1)),
}
_INSTRUMENT_HABITS = {
    "oboe": replace(_FAMILY_HABITS["reed"], dullness=(-2, 8)),
    "bassoon": replace(_FAMILY_HABITS["reed"], dullness=(-5, 6)),
    "trumpet": replace(_FAMILY_HABITS["brass"], dullness=(0, 18)),
    "horn": replace(_FAMILY_HABITS["brass"], dullness=(3, 21), echo_db=(-14, 0)),  # its bell faces away
}
FAMILIES = tuple(_FAMILY_HABITS)
"""Those whose players shape a note for as long as it lasts."""


def shaped(rng: Rng, instrument: Instrument, track: np.ndarray, expression: float, soft_already: bool) -> np.ndarray:
    """The track as one more player would sound. `soft_already`: its source has soft notes of its own."""
    habits = _INSTRUMENT_HABITS.get(instrument.name, _FAMILY_HABITS[instrument.family])
    spectrum = _spectrum(track)
    power = spectrum.real**2 + spectrum.imag**2

    usual_slope = rng.uniform(*habits.dullness) * (0.6 if soft_already else 1)
    slopes = usual_slope + habits.dulling * rng.uniform(0.4, 1.3) * _easing_db(power)
    slopes += 1.5 * habits.dulling * wander(rng, len(slopes), period=20)
    knee_hz = _KNEE_PARTIAL * float(midi_to_hz(instrument.lowest)) * log_uniform(rng, 0.7, 1.4)
    gain = _treble_cut(expression * slopes.astype(np.float32), knee_hz)
    gain *= np.sqrt(_level(power) / _level(power * gain**2))[:, None]

    air = _air(rng, power * gain**2) * np.float32(expression * 10 ** (rng.uniform(*habits.air_db) / 20))
    track = _sound(spectrum * gain + air, len(track))
    return _with_echoes(rng, track, expression * 10 ** (rng.uniform(*habits.echo_db) / 20))


def _level(power: np.ndarray) -> np.ndarray:
    """Each frame's power, smoothed so that it does not follow a low note's single periods."""
    return scipy.ndimage.convolve1d(power.sum(axis=1), [0.25, 0.5, 0.25]) + 1e-9


def _easing_db(power: np.ndarray) -> np.ndarray:
    """How far each frame lies below the player's usual level."""
    level_db = 10 * np.log10(_level(power))
    usual_db = np.percentile(level_db[level_db > level_db.max() - 25], 60)
    return (usual_db - level_db).clip(-5, 12)


def _treble_cut(slopes: np.ndarray, knee_hz: float) -> np.ndarray:
    """Gains `[frames, bins]`, from slopes in dB an octave."""
    octaves = np.log2(1 + (_HZ / knee_hz) ** 4) / 4
    return 10 ** (np.outer(slopes, np.tanh(octaves / _TREBLE_OCTAVES)) * (-_TREBLE_OCTAVES / 20))


def _air(rng: Rng, power: np.ndarray) -> np.ndarray:
    """Noise as strong as the tone. It passes through the same resonances, but is brighter and varies less."""
    resonances = scipy.ndimage.uniform_filter1d(power, round(log_uniform(rng, 1.5, 16)), axis=1).clip(min=0)
    magnitudes = resonances ** rng.uniform(0.2, 0.35) * (0.1 + _HZ / (_HZ + 1000))
    magnitudes *= np.sqrt(power.sum() / (np.sum(magnitudes**2) + 1e-9))
    parts = 12**0.5 * (rng.random((*power.shape, 2), dtype=np.float32) - 0.5)  # of unit variance, and quick to draw
    return magnitudes * parts.view(np.complex64)[..., 0]


def _with_echoes(rng: Rng, track: np.ndarray, level: float) -> np.ndarray:
    """Their narrow peaks give each note a spectrum of its own, and make each partial swell apart under vibrato."""
    decay_samples = log_uniform(rng, 0.002, 0.012) * SAMPLE_RATE
    age = np.arange(4 * decay_samples)
    response = rng.normal(size=len(age)) * np.exp(-age / decay_samples)
    response *= level / np.linalg.norm(response)
    response[0] = 1
    return scipy.signal.oaconvolve(track, response.astype(np.float32))[: len(track)]


def _spectrum(sound: np.ndarray) -> np.ndarray:
    """`[frames, bins]`."""
    samples = torch.from_numpy(np.pad(sound, (0, _HOP))).float()
    return torch.stft(samples, len(_WINDOW), _HOP, window=_WINDOW, pad_mode="constant", return_complex=True).numpy().T


def _sound(spectrum: np.ndarray, samples: int) -> np.ndarray:
    return torch.istft(torch.from_numpy(spectrum.T), len(_WINDOW), _HOP, window=_WINDOW, length=samples).numpy()
