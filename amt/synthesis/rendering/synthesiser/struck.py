"""Pianos, guitars, harps and mallets."""

import numpy as np

from amt.music.notes import Note
from amt.music.pitch import midi_to_hz
from amt.synthesis import SAMPLE_RATE
from amt.synthesis.chance import Rng, log_uniform
from amt.synthesis.instruments import Instrument
from amt.synthesis.performing.gestures import Gesture
from amt.synthesis.rendering.envelopes import Damper, at_samples
from amt.synthesis.rendering.filters import TOP_HZ, resonances
from amt.synthesis.rendering.modes import decaying_modes

_STRING_PARTIALS = np.arange(1.0, 49)
_BAR_PARTIALS = np.array([1.0, 4, 10])


class Struck:
    """A stiff string or a bar. Each partial is two modes, which gives a fast and a slow decay, and beats."""

    def __init__(self, rng: Rng, instrument: Instrument) -> None:
        self.rng = rng
        self.family = instrument.family
        piano = self.family == "piano"
        self.stiffness = log_uniform(rng, 1.5e-4, 5e-4) if piano else log_uniform(rng, 1e-5, 1.5e-4)
        self.striking_point = rng.uniform(0.1, 0.14) if piano else rng.uniform(0.08, 0.3)
        self.tilt = rng.uniform(0.2, 1.1) if piano else rng.uniform(0.6, 1.7)
        self.bright_hz = log_uniform(rng, 600, 2200) if piano else log_uniform(rng, 900, 6000)
        self.decay_per_s = log_uniform(rng, 2.5, 7) / instrument.ring_s
        self.loss_hz = log_uniform(rng, 600, 2500)
        self.damper = Damper.draw(rng, self.family, residues=(0.0, 0.08, 0.2))
        self.body = resonances(rng, depth_db=rng.uniform(2, 6))
        self.low_hz = log_uniform(rng, 60, 170)

    def __call__(self, gesture: Gesture) -> np.ndarray:
        note = gesture.note
        held = round((note.offset_s - note.onset_s) * SAMPLE_RATE)
        samples = held + self.damper.samples
        if gesture.bend is None:
            wave = self._ringing(note, samples)
        else:
            unbent = self._ringing(note, round(samples * 1.3))  # since a rising bend reads it faster
            speed = at_samples(2 ** (gesture.bend / 12), samples)
            wave = np.interp(np.cumsum(speed), np.arange(len(unbent)), unbent)
        index = np.arange(samples, dtype=np.float32)
        attack = (index / (self.rng.uniform(0.001, 0.006) * SAMPLE_RATE)).clip(max=1)
        return wave * attack * self.damper.gain(self.rng, (index - held).clip(min=0) / SAMPLE_RATE)

    def _ringing(self, note: Note, samples: int) -> np.ndarray:
        """The note as if it were never damped."""
        rng = self.rng
        stretch = 0.1 * ((note.pitch - 62) / 30) ** 3 if self.family == "piano" else 0.0
        fundamental_hz = float(midi_to_hz(note.pitch + stretch + rng.normal(0, 0.03)))
        order = _BAR_PARTIALS if self.family == "mallet" else _STRING_PARTIALS
        stiffness = self.stiffness * 2 ** (max(note.pitch - 60, -14) / 9)
        hz = fundamental_hz * order * np.sqrt((1 + stiffness * order**2) / (1 + stiffness))
        order = order[hz < TOP_HZ]
        hz = hz[hz < TOP_HZ]

        level = self._levels(order, hz, corner_hz=self.bright_hz * note.velocity / 80 + fundamental_hz)
        decay_per_s = self.decay_per_s * 2 ** ((note.pitch - 60) / 30) * (1 + (hz / self.loss_hz) ** 1.3)
        decay_per_s *= rng.lognormal(0, 0.3, len(hz))
        slow_share = rng.uniform(0.15, 0.6, len(hz))
        slow_hz = hz * (1 + rng.normal(0, 6e-4, len(hz)))
        fast_decay_per_s = decay_per_s * rng.uniform(2.5, 7)
        amplitudes = level * np.exp(2j * np.pi * rng.random(len(hz)))
        return decaying_modes(
            np.append(hz, slow_hz),
            np.append(fast_decay_per_s, decay_per_s),
            np.append(amplitudes * (1 - slow_share), amplitudes * slow_share),
            samples,
        )

    def _levels(self, order: np.ndarray, hz: np.ndarray, corner_hz: float) -> np.ndarray:
        """Partials with a node where the string is struck are weak, as are those above `corner_hz`."""
        nodes = np.sin(np.pi * order * self.striking_point * self.rng.uniform(0.85, 1.15))
        level = (np.abs(nodes) + 0.05) / order**self.tilt
        level *= self.body(hz) * self.rng.lognormal(0, 0.3, len(hz)) / (1 + (self.low_hz / hz) ** 3)
        level /= 1 + (hz / corner_hz) ** 2
        return level / np.linalg.norm(level)
