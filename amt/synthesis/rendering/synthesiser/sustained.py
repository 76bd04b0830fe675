"""Winds, bowed strings, organs and voices."""

from itertools import pairwise

import numpy as np
import torch
from torch import Tensor
from torch.nn import functional as F

from amt.music.pitch import midi_to_hz
from amt.synthesis import SAMPLE_RATE
from amt.synthesis.chance import Rng, log_uniform, pick, wander
from amt.synthesis.instruments import Instrument
from amt.synthesis.performing.gestures import CONTROL_RATE, Gesture
from amt.synthesis.rendering.filters import TOP_HZ, resonances

_STEP = SAMPLE_RATE // CONTROL_RATE
_MOST_HARMONICS = 44

# The first three formants, for a low voice.
_VOWELS_HZ = (
    (730, 1090, 2440),  # father
    (530, 1840, 2480),  # bed
    (290, 2250, 2950),  # see
    (500, 850, 2450),  # law
    (320, 870, 2240),  # boot
    (660, 1700, 2400),  # cat
    (490, 1350, 2300),  # bird
    (260, 1100, 2300),  # a hum
)
_FOURTH_FORMANT_HZ = 3400


class Sustained:
    """Harmonics that follow the gesture's pitch through fixed resonances or a singer's vowels, with breath."""

    def __init__(self, rng: Rng, instrument: Instrument) -> None:
        self.rng = rng
        self.family = family = instrument.family
        tilts = {"flute": 2.2, "voice": rng.uniform(1.1, 2.0), "bowed": 0.9, "organ": 1.0}
        self.tilt = tilts.get(family, 0.5) + rng.normal(0, 0.3)
        self.even_level = rng.uniform(0.04, 0.3) if family == "clarinet" else 1.0
        self.body = resonances(rng, depth_db=rng.uniform(4, 9) if family == "bowed" else rng.uniform(1.5, 5))
        # Small bodies and bores radiate their lowest notes' fundamentals badly.
        lowest_hz = float(midi_to_hz(instrument.lowest))
        self.low_hz = lowest_hz * log_uniform(rng, 0.5, 5 if family in ("reed", "brass") else 1.8)
        register = 2 ** ((instrument.lowest - 55) / 24)
        self.bright_hz = 5000 if family == "voice" else log_uniform(rng, 1500, 5000) * register
        self.attack_s = log_uniform(rng, 0.012, 0.07)
        self.release_s = log_uniform(rng, 0.01, 0.05)
        self.breath = log_uniform(rng, 0.003, 0.09 if family in ("voice", "flute", "bowed") else 0.02)
        self.formant_scale = rng.uniform(0.92, 1.1) + (instrument.lowest - 40) / 100
        self.singers_formant = pick(rng, (0, 0, 2, 5))
        self.generator = torch.Generator().manual_seed(int(rng.integers(2**31)))

    def __call__(self, gesture: Gesture) -> np.ndarray:
        rng = self.rng
        note = gesture.note
        held = round((note.offset_s - note.onset_s) * CONTROL_RATE) + 1
        points = np.arange(held + round(5 * self.release_s * CONTROL_RATE) + 1)
        bend = 0.0 if gesture.bend is None else gesture.bend.take(points, mode="clip")
        swell = 1.0 if gesture.gain is None else gesture.gain.take(points, mode="clip")
        attack = 1 - np.exp(-2 * points / (self.attack_s * rng.uniform(0.5, 1.5) * CONTROL_RATE))
        release = np.exp((held - points).clip(max=0) / (self.release_s * CONTROL_RATE))
        gain = swell * attack * release
        jitter = self.breath * rng.normal(0, 0.7, len(points))
        fundamental_hz = midi_to_hz(note.pitch + bend + jitter)

        levels = self._spectrum(fundamental_hz, force=gain * note.velocity / 80, syllables=gesture.syllables)
        if self.family == "voice":
            gain = gain * (1 + 1.5 * self.breath * rng.normal(0, 1, len(points)))  # shimmer
        power = (levels**2).sum(axis=0)
        levels *= gain / np.sqrt(0.5 * power + 0.5 * power.mean() + 1e-12)

        wave = _harmonics(fundamental_hz, levels, turns=rng.random((len(levels), 1)))
        hiss = torch.randn(len(wave) + 1, generator=self.generator)
        return (wave + self.breath * (hiss[1:] + 0.8 * hiss[:-1]) * _to_samples(gain)).numpy()

    def _spectrum(self, fundamental_hz: np.ndarray, force: np.ndarray, syllables: tuple[int, ...]) -> np.ndarray:
        """Levels `[harmonics, points]`, which are brighter with more force."""
        count = np.clip(int(TOP_HZ / fundamental_hz.min()), 1, _MOST_HARMONICS)
        order = np.arange(1, count + 1)[:, None]
        hz = order * fundamental_hz
        levels = self.body(hz) * self.rng.lognormal(0, 0.3, order.shape) / order**self.tilt
        levels /= 1 + (self.low_hz / hz) ** 2
        levels *= np.where((order % 2 == 0) & (hz < 1600), self.even_level, 1) * (hz < TOP_HZ)
        levels /= 1 + (hz / (self.bright_hz * (0.4 + 0.6 * force))) ** 3
        if self.family == "voice":
            ring = 1 + self.singers_formant * np.exp(-(((hz - 2900) / 500) ** 2))
            levels *= self._vocal_tract(hz, syllables) * ring
        return levels

    def _vocal_tract(self, hz: np.ndarray, syllables: tuple[int, ...]) -> np.ndarray:
        """Its gain at each of the frequencies `[harmonics, points]`."""
        count = hz.shape[1]
        turns, formants_hz = self._articulation(syllables, count)
        response = np.ones_like(hz)
        for index, course_hz in enumerate(formants_hz.T):
            centre_hz = np.interp(np.arange(count), turns, course_hz) * self.formant_scale
            centre_hz *= 1 + 0.03 * wander(self.rng, count, 50)
            if index == 0:  # singers open up on high notes
                centre_hz = np.maximum(centre_hz, hz[0])
            bandwidth_hz = self.rng.uniform(70, 150) + 0.04 * centre_hz
            response /= np.hypot(1 - (hz / centre_hz) ** 2, hz * bandwidth_hz / centre_hz**2)
        return response

    def _articulation(self, syllables: tuple[int, ...], count: int) -> tuple[list[float], np.ndarray]:
        """Points, and the four formants at each: a syllable opens into its vowel, and may glide to another or close."""
        rng = self.rng
        turns: list[float] = []
        shapes: list[tuple[float, float, float]] = []
        for start, stop in pairwise((0, *syllables, count)):
            vowel = pick(rng, _VOWELS_HZ)
            other_vowel = pick(rng, _VOWELS_HZ)
            opening = min(rng.uniform(4, 20), (stop - start) / 4)
            closed = (270, rng.uniform(800, 2200), 2500)
            held_until = start + (stop - start) * rng.uniform(0.4, 0.75)
            first = pick(rng, (vowel, closed, closed))
            last = pick(rng, (vowel, vowel, other_vowel, closed))
            turns += [start, start + opening, held_until, stop - opening]
            shapes += [first, vowel, vowel, last]
        return turns, np.array([(*shape, _FOURTH_FORMANT_HZ) for shape in shapes])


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
