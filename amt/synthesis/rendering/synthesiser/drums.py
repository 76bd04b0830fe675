"""Synthesised drums. Each is a falling tone with a head's overtones, noise, ringing metal, or some of each."""

from dataclasses import dataclass

import numpy as np

from amt.synthesis import SAMPLE_RATE
from amt.synthesis.chance import Rng, log_uniform
from amt.synthesis.rendering.envelopes import add_at
from amt.synthesis.rendering.filters import TOP_HZ, burst
from amt.synthesis.rendering.modes import decaying_modes


@dataclass(frozen=True)
class _Drum:
    decay_s: float
    tone: float = 0.0
    tone_hz: float = 0.0
    fall: float = 0.3
    """How far above `tone_hz` the head starts, as a share of it."""
    noise: float = 0.0
    noise_hz: float = 1000.0
    metal: float = 0.0
    click: float = 0.1
    """Of the stick or the beater."""
    swell_s: float = 0.0
    """What is shaken has no sharp start."""


def _tom(hz: float) -> _Drum:
    return _Drum(decay_s=0.13, tone=0.8, tone_hz=hz, noise=0.03, noise_hz=4 * hz)


def _hand_drum(hz: float) -> _Drum:
    return _Drum(decay_s=0.05, tone=0.6, tone_hz=hz, fall=0.05, noise=0.02, noise_hz=1500)


_KICK = _Drum(decay_s=0.06, tone=1.0, tone_hz=54, fall=1.3, noise=0.03, noise_hz=300)
_SNARE = _Drum(decay_s=0.06, tone=0.6, tone_hz=195, noise=0.25, noise_hz=2600)
_CRASH = _Drum(decay_s=0.45, noise=0.15, noise_hz=4500, metal=0.12, swell_s=0.004)
_RIDE = _Drum(decay_s=0.45, noise=0.02, noise_hz=5500, metal=0.08, click=0.2)
_SHAKER = _Drum(decay_s=0.025, noise=0.2, noise_hz=6000, click=0.0, swell_s=0.02)

KIT = {
    35: _KICK,
    36: _KICK,
    37: _Drum(decay_s=0.014, tone=0.5, tone_hz=480, fall=0.02, noise=0.2, noise_hz=1800),  # side stick
    38: _SNARE,
    39: _Drum(decay_s=0.03, noise=0.35, noise_hz=1200, click=0.0, swell_s=0.005),  # hand clap
    40: _SNARE,
    41: _tom(82),
    42: _Drum(decay_s=0.025, noise=0.2, noise_hz=6500, metal=0.06),  # closed hi-hat
    43: _tom(97),
    44: _Drum(decay_s=0.02, noise=0.12, noise_hz=4000, metal=0.05, click=0.03),  # pedal hi-hat
    45: _tom(115),
    46: _Drum(decay_s=0.17, noise=0.17, noise_hz=6500, metal=0.07),  # open hi-hat
    47: _tom(136),
    48: _tom(160),
    49: _CRASH,
    50: _tom(190),
    51: _RIDE,
    52: _CRASH,
    53: _RIDE,
    54: _Drum(decay_s=0.06, noise=0.04, noise_hz=7000, metal=0.18, click=0.02, swell_s=0.006),  # tambourine
    55: _CRASH,
    56: _Drum(decay_s=0.05, tone=0.6, tone_hz=560, fall=0.01),  # cowbell
    57: _CRASH,
    59: _RIDE,
    60: _hand_drum(450),  # bongo
    63: _hand_drum(330),  # congas
    64: _hand_drum(230),
    69: _SHAKER,  # cabasa
    70: _SHAKER,  # maracas
}
"""By General MIDI key."""

_HEAD_OVERTONES = np.array([1.59, 2.14, 2.3, 2.65, 2.92, 3.16, 3.5, 4.06])  # of an ideal circular membrane


def strokes(rng: Rng, key: int, count: int) -> list[np.ndarray]:
    """Some strokes of one new drum, which differ in their noise and phases."""
    drum = KIT[key]
    decay_s = drum.decay_s * log_uniform(rng, 0.55, 1.7)
    size = log_uniform(rng, 0.8, 1.25)
    samples = round(5 * decay_s * SAMPLE_RATE)
    tone = drum.tone * _head(rng, drum, drum.tone_hz / size, decay_s, samples) if drum.tone else np.zeros(samples)
    noise, metal, click = np.array([drum.noise, drum.metal, drum.click]) * rng.lognormal(0, 0.5, 3)
    steepness = rng.uniform(0.8, 2.5)
    click_hz = log_uniform(rng, 3000, 7000) if drum.metal else log_uniform(rng, 800, 4000)
    metal_hz = TOP_HZ * rng.uniform(0.02, 1, round(log_uniform(rng, 30, 200))) ** log_uniform(rng, 0.3, 0.9)
    metal_decay_per_s = rng.lognormal(0, 0.4, len(metal_hz)) / decay_s
    waves = []
    for _ in range(count):
        wave = tone + noise * burst(rng, decay_s, drum.noise_hz / size, steepness)
        if metal:
            amplitudes = rng.normal(0, len(metal_hz) ** -0.5, (len(metal_hz), 2)) @ [1, 1j]
            wave += metal * decaying_modes(metal_hz, metal_decay_per_s, amplitudes, samples)
        if drum.swell_s:
            wave *= 1 - np.exp(-((np.arange(samples) / (drum.swell_s * SAMPLE_RATE)) ** 2))
        add_at(wave, 0, click * burst(rng, log_uniform(rng, 0.003, 0.008), click_hz))
        waves.append(wave.astype(np.float32))
    return waves


def _head(rng: Rng, drum: _Drum, hz: float, decay_s: float, samples: int) -> np.ndarray:
    time_s = np.arange(samples) / SAMPLE_RATE
    falling_hz = hz * (1 + drum.fall * rng.uniform(0.3, 1.5) * np.exp(-time_s / (decay_s * rng.uniform(0.15, 0.7))))
    fundamental = np.sin(2 * np.pi * np.cumsum(falling_hz) / SAMPLE_RATE) * np.exp(-time_s / decay_s)
    count = len(_HEAD_OVERTONES)
    levels = log_uniform(rng, 0.05, 0.6) * rng.lognormal(0, 0.6, count) / _HEAD_OVERTONES + 0j
    overtones_hz = hz * _HEAD_OVERTONES * rng.normal(1, 0.04, count)
    return fundamental + decaying_modes(overtones_hz, rng.uniform(0.9, 3, count) / decay_s, levels, samples)
