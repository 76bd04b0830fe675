"""Winds, bowed strings, organs and voices."""

import numpy as np
import torch
from torch import Tensor
from torch.nn import functional as F

from amt.music.pitch import midi_to_hz
from amt.synthesis import SAMPLE_RATE
from amt.synthesis.chance import Rng, log_uniform
from amt.synthesis.performing.gestures import CONTROL_RATE, Gesture
from amt.synthesis.rendering.filters import TOP_HZ
from amt.synthesis.rendering.synthesiser.bodies import Body
from amt.synthesis.rendering.synthesiser.singers import Singer

_STEP = SAMPLE_RATE // CONTROL_RATE
_MOST_HARMONICS = 56
_ROUGHEST = {"voice": 0.09, "flute": 0.05, "bowed": 0.07}
_OTHER_ROUGHEST = 0.02


class Sustained:
    """Harmonics that follow the gesture's pitch through an instrument's resonances or a singer's words."""

    def __init__(self, rng: Rng, family: str, resonator: Body | Singer) -> None:
        self.rng = rng
        self.resonator = resonator
        self.attack_s = log_uniform(rng, 0.012, 0.07)
        self.release_s = log_uniform(rng, 0.01, 0.05)
        self.roughness = log_uniform(rng, 0.005, _ROUGHEST.get(family, _OTHER_ROUGHEST))
        """Of jitter in semitones, and of shimmer as a share of the level."""

    def __call__(self, gesture: Gesture) -> np.ndarray:
        rng = self.rng
        note = gesture.note
        held = round((note.offset_s - note.onset_s) * CONTROL_RATE) + 1
        points = np.arange(held + round(5 * self.release_s * CONTROL_RATE) + 1)
        bend = 0.0 if gesture.bend is None else gesture.bend.take(points, mode="clip")
        swell = 1.0 if gesture.gain is None else gesture.gain.take(points, mode="clip")
        attack = 1 - np.exp(-2 * points / (self.attack_s * rng.uniform(0.5, 1.5) * CONTROL_RATE))
        release = np.exp((held - points).clip(max=0) / (self.release_s * CONTROL_RATE))
        unsettled = 1 + rng.uniform(0, 8) * (1 - attack)
        jitter, shimmer = self.roughness * unsettled * rng.normal(size=(2, len(points)))
        fundamental_hz = midi_to_hz(note.pitch + bend + jitter)

        count = np.clip(int(TOP_HZ / fundamental_hz.min()), 1, _MOST_HARMONICS)
        hz = np.outer(np.arange(1, count + 1), fundamental_hz)
        levels = self.resonator.levels(hz, gesture.syllables) * (hz < TOP_HZ)
        power = (levels**2).sum(axis=0)
        levels *= swell * attack * release * (1 + shimmer) / np.sqrt(0.8 * power + 0.2 * np.median(power) + 1e-12)
        return _harmonics(fundamental_hz, levels, turns=rng.random((len(levels), 1))).numpy()


def _harmonics(fundamental_hz: np.ndarray, levels: np.ndarray, turns: np.ndarray) -> Tensor:
    """Harmonics with `levels` `[harmonics, points]` at the control rate, starting at phases `turns` `[harmonics, 1]`.

    Between two points the sum fades from one's levels to the other's, so no level is needed at every sample.
    """
    cycles = (_to_samples(fundamental_hz).double().cumsum(0) / SAMPLE_RATE % 1).float()
    blocks = F.pad(cycles, (0, _STEP - 1)).view(-1, 1, _STEP)
    radians_per_cycle = torch.arange(1, len(levels) + 1)[:, None] * (2 * np.pi)
    sines = (radians_per_cycle * blocks).add_(torch.tensor(2 * np.pi * turns).float()).sin_()
    levels_at_ends = torch.tensor(np.vstack([levels.T, levels.T[-1]]), dtype=torch.float32).unfold(0, 2, 1).mT
    sums = levels_at_ends.contiguous() @ sines  # [points, 2, samples of a step]
    return torch.lerp(sums[:, 0], sums[:, 1], torch.arange(_STEP) / _STEP).flatten()[: len(cycles)]


def _to_samples(curve: np.ndarray) -> Tensor:
    """From the control rate to the sample rate."""
    points = torch.tensor(curve, dtype=torch.float32)[None, None]
    return F.interpolate(points, size=(len(curve) - 1) * _STEP + 1, mode="linear", align_corners=True)[0, 0]
