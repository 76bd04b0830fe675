"""A drum kit. Each drum is a falling tone, a burst of noise, ringing metal, or some of each."""

from dataclasses import dataclass

import numpy as np

from amt.synthesis import SAMPLE_RATE
from amt.synthesis.chance import Rng, log_uniform
from amt.synthesis.performing.gestures import Gesture
from amt.synthesis.rendering.filters import burst
from amt.synthesis.rendering.modes import decaying_modes


@dataclass(frozen=True)
class _Drum:
    decay_s: float
    tone: float = 0.0
    tone_hz: float = 0.0
    fall: float = 0.3
    """How far above `tone_hz` the head starts, as a share of it."""
    noise: float = 0.0
    noise_hz: float = 0.0
    metal: float = 0.0


def _tom(hz: float) -> _Drum:
    return _Drum(decay_s=0.13, tone=0.8, tone_hz=hz, noise=0.04, noise_hz=4 * hz)


_KICK = _Drum(decay_s=0.06, tone=1.0, tone_hz=52, fall=1.5, noise=0.03, noise_hz=300)
_SNARE = _Drum(decay_s=0.06, tone=0.45, tone_hz=190, noise=0.35, noise_hz=2800)
_CRASH = _Drum(decay_s=0.55, noise=0.18, noise_hz=4800, metal=0.05)
_RIDE = _Drum(decay_s=0.4, noise=0.04, noise_hz=6000, metal=0.08)

KIT = {
    35: _KICK,
    36: _KICK,
    37: _Drum(decay_s=0.012, tone=0.5, tone_hz=480, noise=0.25, noise_hz=1800),  # side stick
    38: _SNARE,
    39: _Drum(decay_s=0.03, noise=0.35, noise_hz=1200),  # hand clap
    40: _SNARE,
    41: _tom(82),
    42: _Drum(decay_s=0.02, noise=0.2, noise_hz=7500, metal=0.03),  # closed hi-hat
    43: _tom(97),
    44: _Drum(decay_s=0.025, noise=0.12, noise_hz=6000, metal=0.03),  # pedal hi-hat
    45: _tom(115),
    46: _Drum(decay_s=0.15, noise=0.17, noise_hz=7500, metal=0.03),  # open hi-hat
    47: _tom(136),
    48: _tom(160),
    49: _CRASH,
    50: _tom(190),
    51: _RIDE,
    52: _CRASH,
    53: _RIDE,
    54: _Drum(decay_s=0.06, noise=0.05, noise_hz=7000, metal=0.18),  # tambourine
    55: _CRASH,
    57: _CRASH,
    59: _RIDE,
    63: _Drum(decay_s=0.05, tone=0.6, tone_hz=330, fall=0.05, noise=0.03, noise_hz=1500),  # conga
    70: _Drum(decay_s=0.015, noise=0.12, noise_hz=4000),  # maracas
}
"""By General MIDI key."""

_METAL_MODES = 24


class DrumKit:
    def __init__(self, rng: Rng) -> None:
        self.rng = rng
        self.size = log_uniform(rng, 0.85, 1.2)
        self.resonance = log_uniform(rng, 0.7, 1.4)
        self.metal_hz = {key: rng.uniform(3000, 7500, _METAL_MODES) for key, drum in KIT.items() if drum.metal}

    def __call__(self, gesture: Gesture) -> np.ndarray:
        key = round(gesture.note.pitch)
        drum = KIT[key]
        decay_s = drum.decay_s * self.resonance * self.rng.uniform(0.85, 1.15)
        wave = drum.noise * burst(self.rng, decay_s, drum.noise_hz / self.size, steepness=2)
        if drum.tone:
            time_s = np.arange(len(wave)) / SAMPLE_RATE
            hz = drum.tone_hz / self.size * (1 + drum.fall * np.exp(-time_s / 0.03))
            wave += drum.tone * np.sin(2 * np.pi * np.cumsum(hz) / SAMPLE_RATE) * np.exp(-time_s / decay_s)
        if drum.metal:
            amplitudes = np.exp(2j * np.pi * self.rng.random(_METAL_MODES)) * np.sqrt(2 / _METAL_MODES)
            decay_per_s = np.full(_METAL_MODES, 1 / decay_s)
            wave += drum.metal * decaying_modes(self.metal_hz[key], decay_per_s, amplitudes, len(wave))
        return wave
