"""How a sound's level and pitch move, at the sample rate."""

from dataclasses import dataclass

import numpy as np

from amt.synthesis import SAMPLE_RATE
from amt.synthesis.chance import Rng, log_uniform, pick
from amt.synthesis.performing.gestures import CONTROL_RATE


@dataclass(frozen=True)
class Damper:
    """How a note dies once it is let go."""

    release_s: float
    residue: float
    """The most that a damper or a finger leaves ringing."""

    @classmethod
    def draw(cls, rng: Rng, family: str, residues: tuple[float, ...]) -> Damper:
        release_s = log_uniform(rng, 0.012, 0.09 if family == "piano" else 0.05)
        return cls(release_s, pick(rng, residues))

    @property
    def samples(self) -> int:
        ringing_s = 0.8 if self.residue else 0.0
        return round(max(5 * self.release_s, ringing_s) * SAMPLE_RATE)

    def gain(self, rng: Rng, released_s: np.ndarray) -> np.ndarray:
        return np.maximum(np.exp(-released_s / self.release_s), self.residue * rng.random() * np.exp(-5 * released_s))


def at_samples(curve: np.ndarray, count: int) -> np.ndarray:
    """A gesture's curve at the sample rate, held at its last value."""
    return np.interp(np.arange(count), np.arange(len(curve)) * (SAMPLE_RATE / CONTROL_RATE), curve)


def velocity_gain(velocity: float) -> float:
    return (velocity / 100) ** 1.7


def add_at(track: np.ndarray, time_s: float, wave: np.ndarray) -> None:
    """Add as much of the wave as fits."""
    start = max(round(time_s * SAMPLE_RATE), 0)
    track[start : start + len(wave)] += wave[: max(len(track) - start, 0)]
