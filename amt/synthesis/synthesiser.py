"""The built-in synthesiser. Each part gets a timbre of its own, drawn from its instrument's family."""

from collections.abc import Callable
from itertools import pairwise

import numpy as np
import torch
from torch import Tensor
from torch.nn import functional as F

from amt.music.pitch import midi_to_hz
from amt.synthesis import SAMPLE_RATE
from amt.synthesis.gestures import CONTROL_RATE, Damper, Gesture, at_samples, wander
from amt.synthesis.harmony import log_uniform, pick
from amt.synthesis.instruments import Instrument
from amt.synthesis.modes import decaying_modes
from amt.synthesis.noises import burst, resonances

_STEP = SAMPLE_RATE // CONTROL_RATE
_TOP_HZ = 0.47 * SAMPLE_RATE
# The first three formants of seven vowels and a hum, for a low voice.
_VOWELS_HZ = np.array(
    [
        (730, 1090, 2440),
        (530, 1840, 2480),
        (290, 2250, 2950),
        (500, 850, 2450),
        (320, 870, 2240),
        (660, 1700, 2400),
        (490, 1350, 2300),
        (260, 1100, 2300),
    ]
)


def synthesise(rng: np.random.Generator, instrument: Instrument, gestures: list[Gesture], samples: int) -> np.ndarray:
    sound: Callable[[Gesture], np.ndarray]
    if instrument.family == "drums":
        sound = lambda gesture: _drum(rng, gesture)  # noqa: E731
    else:
        sound = _Struck(rng, instrument) if instrument.struck else _Sustained(rng, instrument)
    track = np.zeros(samples, dtype=np.float32)
    for gesture in gestures:
        start = round(gesture.note.onset_s * SAMPLE_RATE)
        wave = sound(gesture)[: max(samples - start, 0)]
        track[start : start + len(wave)] += wave * (gesture.note.velocity / 100) ** 1.7
    return track


def _drum(rng: np.random.Generator, gesture: Gesture) -> np.ndarray:
    if gesture.note.pitch not in (36, 41, 45, 48):
        return 0.3 * burst(rng, log_uniform(rng, 0.015, 0.12), 500 if gesture.note.pitch < 40 else 6000)
    time_s = np.arange(SAMPLE_RATE // 3) / SAMPLE_RATE
    hz = midi_to_hz(gesture.note.pitch - 3) * (1 + 1.5 * np.exp(-time_s / 0.03))
    return np.sin(2 * np.pi * np.cumsum(hz) / SAMPLE_RATE) * np.exp(-time_s / 0.05)


class _Struck:
    """A stiff string or a bar. Each partial is two modes, which gives a fast and a slow decay, and beats."""

    def __init__(self, rng: np.random.Generator, instrument: Instrument) -> None:
        self.rng, self.family = rng, instrument.family
        piano = self.family == "piano"
        self.stiffness = log_uniform(rng, 1.5e-4, 5e-4) if piano else log_uniform(rng, 1e-5, 1.5e-4)
        self.position = rng.uniform(0.1, 0.14) if piano else rng.uniform(0.08, 0.3)
        self.tilt = rng.uniform(0.2, 1.1) if piano else rng.uniform(0.6, 1.7)
        self.bright_hz = log_uniform(rng, 600, 2200) if piano else log_uniform(rng, 900, 6000)
        self.decay_per_s = log_uniform(rng, 2.5, 7) / instrument.ring_s
        self.loss_hz = log_uniform(rng, 600, 2500)
        self.damper = Damper(log_uniform(rng, 0.012, 0.09 if piano else 0.05), pick(rng, (0.0, 0.08, 0.2)))
        self.body, self.low_hz = resonances(rng, rng.uniform(2, 6)), log_uniform(rng, 60, 170)

    def __call__(self, gesture: Gesture) -> np.ndarray:
        rng, note = self.rng, gesture.note
        held = round((note.offset_s - note.onset_s) * SAMPLE_RATE)
        samples = held + self.damper.samples
        stretch = 0.1 * ((note.pitch - 62) / 30) ** 3 if self.family == "piano" else 0.0
        fundamental_hz = float(midi_to_hz(note.pitch + stretch + rng.normal(0, 0.03)))
        order = np.array([1.0, 4, 10]) if self.family == "mallet" else np.arange(1.0, 49)
        stiffness = self.stiffness * 2 ** (max(note.pitch - 60, -14) / 9)
        hz = fundamental_hz * order * np.sqrt((1 + stiffness * order**2) / (1 + stiffness))
        order, hz = order[hz < _TOP_HZ], hz[hz < _TOP_HZ]
        level = (np.abs(np.sin(np.pi * order * self.position * rng.uniform(0.85, 1.15))) + 0.05) / order**self.tilt
        level *= self.body(hz) * rng.lognormal(0, 0.3, len(hz)) / (1 + (self.low_hz / hz) ** 3)
        level /= 1 + (hz / (self.bright_hz * note.velocity / 80 + fundamental_hz)) ** 2
        level /= np.linalg.norm(level)
        decay = (
            self.decay_per_s
            * 2 ** ((note.pitch - 60) / 30)
            * (1 + (hz / self.loss_hz) ** 1.3)
            * rng.lognormal(0, 0.3, len(hz))
        )
        slow = rng.uniform(0.15, 0.6, len(hz))
        wave = decaying_modes(
            np.append(hz, hz * (1 + rng.normal(0, 6e-4, len(hz)))),
            np.append(decay * rng.uniform(2.5, 7), decay),
            np.append(level * (1 - slow), level * slow) * np.tile(np.exp(2j * np.pi * rng.random(len(hz))), 2),
            samples if gesture.bend is None else round(samples * 1.3),
        )
        index = np.arange(samples, dtype=np.float32)
        if gesture.bend is not None:
            speed = at_samples(2 ** (gesture.bend / 12), samples)
            wave = np.interp(np.cumsum(speed), np.arange(len(wave)), wave)
        attack = (index / (rng.uniform(0.001, 0.006) * SAMPLE_RATE)).clip(max=1)
        return wave * attack * self.damper.gain(rng, (index - held).clip(min=0) / SAMPLE_RATE)


class _Sustained:
    """Harmonics that follow the gesture's pitch through fixed resonances or a singer's vowels, with breath."""

    def __init__(self, rng: np.random.Generator, instrument: Instrument) -> None:
        self.rng, self.family = rng, instrument.family
        voice = self.family == "voice"
        tilts = {"flute": 2.2, "voice": rng.uniform(1.1, 2.0), "bowed": 0.9, "organ": 1.0}
        self.tilt = tilts.get(self.family, 0.5) + rng.normal(0, 0.3)
        self.even = rng.uniform(0.04, 0.3) if self.family == "clarinet" else 1.0
        self.body = resonances(rng, rng.uniform(4, 9) if self.family == "bowed" else rng.uniform(1.5, 5))
        # Small bodies and bores radiate their lowest notes' fundamentals badly.
        self.low_hz = float(midi_to_hz(instrument.lowest)) * log_uniform(
            rng, 0.5, 5 if self.family in ("reed", "brass") else 1.8
        )
        self.bright_hz = 5000 if voice else log_uniform(rng, 1500, 5000) * 2 ** ((instrument.lowest - 55) / 24)
        self.attack_s, self.release_s = log_uniform(rng, 0.012, 0.07), log_uniform(rng, 0.01, 0.05)
        self.breath = log_uniform(rng, 0.003, 0.09 if self.family in ("voice", "flute", "bowed") else 0.02)
        self.tract = rng.uniform(0.92, 1.1) + (instrument.lowest - 40) / 100
        self.ring = pick(rng, (0, 0, 2, 5))  # a trained singer's formant
        self.generator = torch.Generator().manual_seed(int(rng.integers(2**31)))

    def __call__(self, gesture: Gesture) -> np.ndarray:
        rng, note = self.rng, gesture.note
        held = round((note.offset_s - note.onset_s) * CONTROL_RATE) + 1
        count = held + round(5 * self.release_s * CONTROL_RATE) + 1
        point = np.arange(count)
        bend = np.zeros(count) if gesture.bend is None else gesture.bend[point.clip(max=len(gesture.bend) - 1)]
        gain = np.ones(count) if gesture.gain is None else gesture.gain[point.clip(max=len(gesture.gain) - 1)]
        gain = gain * (1 - np.exp(-2 * point / (self.attack_s * rng.uniform(0.5, 1.5) * CONTROL_RATE)))
        gain = gain * np.exp((held - point).clip(max=0) / (self.release_s * CONTROL_RATE))
        fundamental_hz = midi_to_hz(note.pitch + bend + self.breath * rng.normal(0, 0.7, count))

        order = np.arange(1, np.clip(int(_TOP_HZ / fundamental_hz.min()), 1, 44) + 1)[:, None]
        hz = order * fundamental_hz
        level = self.body(hz) * rng.lognormal(0, 0.3, order.shape) / order**self.tilt / (1 + (self.low_hz / hz) ** 2)
        level *= np.where((order % 2 == 0) & (hz < 1600), self.even, 1) * (hz < _TOP_HZ)
        level /= 1 + (hz / (self.bright_hz * (0.4 + 0.6 * gain * note.velocity / 80))) ** 3
        if self.family == "voice":
            level *= self._vowels(hz, gesture.syllables) * (1 + self.ring * np.exp(-(((hz - 2900) / 500) ** 2)))
            gain = gain * (1 + 1.5 * self.breath * rng.normal(0, 1, count))
        power = (level**2).sum(axis=0)
        level *= gain / np.sqrt(0.5 * power + 0.5 * power.mean() + 1e-12)

        wave = _harmonics(fundamental_hz, level, rng.random(order.shape))
        hiss = torch.randn(len(wave) + 1, generator=self.generator)
        return (wave + self.breath * (hiss[1:] + 0.8 * hiss[:-1]) * _to_samples(gain)).numpy()

    def _vowels(self, hz: np.ndarray, syllables: tuple[int, ...]) -> np.ndarray:
        """The gain of a vocal tract that opens into each syllable's vowel, and may glide to another or close."""
        rng, count = self.rng, hz.shape[1]
        turns, shapes = [], []
        for start, stop in pairwise((0, *syllables, count)):
            vowel, other = pick(rng, _VOWELS_HZ.tolist()), pick(rng, _VOWELS_HZ.tolist())
            opening, closed = min(rng.uniform(4, 20), (stop - start) / 4), (270, rng.uniform(800, 2200), 2500)
            turns += [start, start + opening, start + (stop - start) * rng.uniform(0.4, 0.75), stop - opening]
            shapes += [pick(rng, (vowel, closed, closed)), vowel, vowel, pick(rng, (vowel, vowel, other, closed))]
        response = np.ones_like(hz)
        for index, track in enumerate([*np.transpose(shapes), np.full(len(shapes), 3400)]):
            centre = np.interp(np.arange(count), turns, track) * self.tract * (1 + 0.03 * wander(rng, count, 50))
            centre = np.maximum(centre, hz[0]) if index == 0 else centre  # singers open up on high notes
            response /= np.hypot(1 - (hz / centre) ** 2, hz * (rng.uniform(70, 150) + 0.04 * centre) / centre**2)
        return response


def _harmonics(fundamental_hz: np.ndarray, levels: np.ndarray, turns: np.ndarray) -> Tensor:
    """Harmonics with `levels` `[harmonics, points]` at the control rate, starting at phases `[harmonics, 1]`.

    Between two points the sum fades from one's levels to the other's, so no level is needed at every sample.
    """
    phase = (_to_samples(fundamental_hz).double().cumsum(0) / SAMPLE_RATE % 1).float()
    blocks = F.pad(phase, (0, _STEP - 1)).view(-1, 1, _STEP)
    orders, starts = torch.arange(1, len(levels) + 1)[:, None] * (2 * np.pi), torch.tensor(2 * np.pi * turns).float()
    ends = torch.tensor(np.vstack([levels.T, levels.T[-1]]), dtype=torch.float32).unfold(0, 2, 1).mT
    sums = ends.contiguous() @ (orders * blocks).add_(starts).sin_()
    return torch.lerp(sums[:, 0], sums[:, 1], torch.arange(_STEP) / _STEP).flatten()[: len(phase)]


def _to_samples(curve: np.ndarray) -> Tensor:
    """From the control rate to the sample rate."""
    points = torch.tensor(curve, dtype=torch.float32)[None, None]
    return F.interpolate(points, size=(len(curve) - 1) * _STEP + 1, mode="linear", align_corners=True)[0, 0]
