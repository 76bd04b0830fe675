"""Singers' throats, whose words are those of recorded speech or else vowels made of formants."""

from itertools import pairwise
from pathlib import Path

import numpy as np
import scipy

from amt.synthesis import SAMPLE_RATE
from amt.synthesis.chance import Rng, log_uniform, pick, wander
from amt.synthesis.instruments import Instrument
from amt.synthesis.rendering.filters import resonances
from amt.synthesis.rendering.speech import Speaker, speakers

_SPOKEN_SHARE = 0.75  # of singers, where there is speech to take words from
_SINGERS_FORMANT_HZ = 2900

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


class Singer:
    def __init__(self, rng: Rng, instrument: Instrument, folder: Path | None) -> None:
        recorded = speakers(folder)
        self.rng = rng
        self.speaker = pick(rng, recorded) if recorded and rng.random() < _SPOKEN_SHARE else None
        self.formant_scale = rng.uniform(0.92, 1.1) + (instrument.lowest - 40) / 100
        """Against a low voice's."""
        softness = rng.random()  # from a pressed chest voice to a breathy head voice, which is nearly a sine
        self.tilt = (-0.4 if self.speaker else 1.2) + 0.9 * softness + rng.normal(0, 0.2)
        self.fundamental_gain = log_uniform(rng, 0.7, 2) * 2.5**softness
        self.ring = pick(rng, (0, 0, 0, 2, 4)) * (1 - softness)
        self.mouth_points = round(log_uniform(rng, 6, 36))
        """How long the mouth takes to change its shape."""
        self.resonances = resonances(rng, depth_db=rng.uniform(1, 3.5))

    def levels(self, hz: np.ndarray, syllables: tuple[int, ...]) -> np.ndarray:
        """Of a gesture's harmonics, which have these frequencies `[harmonics, points]`."""
        order = np.arange(1, len(hz) + 1)[:, None]
        source = self.rng.lognormal(0, 0.15, order.shape) / order**self.tilt
        source[0] *= self.fundamental_gain
        ring = 1 + self.ring * np.exp(-(((hz - _SINGERS_FORMANT_HZ) / 500) ** 2))
        spans = list(pairwise((0, *syllables, hz.shape[1])))
        tract = self._spoken(self.speaker, hz, spans) if self.speaker else self._formants(hz, spans)
        tract = np.exp(scipy.ndimage.uniform_filter1d(np.log(tract), self.mouth_points, axis=1))
        return source * self.resonances(hz) * ring * tract

    def _spoken(self, speaker: Speaker, hz: np.ndarray, spans: list[tuple[int, int]]) -> np.ndarray:
        """A spoken syllable in each span. Its ends keep their pace, and its vowel is drawn out."""
        rng = self.rng
        frames = []
        for start, stop in spans:
            first, vowel, last = pick(rng, speaker.syllables)
            length = max(stop - start, 0)
            opening = min(vowel - first, length / 3)
            closing = min(last - vowel, length / 3)
            drift = rng.uniform(0, 0.8) * (last - vowel)
            turns = [0, opening, length - closing, length]
            frames.append(np.interp(np.arange(length), turns, [first, vowel, vowel + drift, last]))
        restless = np.concatenate(frames)[: hz.shape[1]] + 2.5 * wander(rng, hz.shape[1], 25)
        return speaker.gain(restless, (hz * speaker.formant_scale / self.formant_scale).clip(max=0.45 * SAMPLE_RATE))

    def _formants(self, hz: np.ndarray, spans: list[tuple[int, int]]) -> np.ndarray:
        count = hz.shape[1]
        turns, formants_hz = self._articulation(spans)
        response = np.ones_like(hz)
        for index, course_hz in enumerate(formants_hz.T):
            centre_hz = np.interp(np.arange(count), turns, course_hz) * self.formant_scale
            centre_hz *= 1 + 0.03 * wander(self.rng, count, 50)
            if index == 0:  # singers open up on high notes
                centre_hz = np.maximum(centre_hz, hz[0])
            bandwidth_hz = self.rng.uniform(70, 150) + 0.04 * centre_hz
            response /= np.sqrt((1 - (hz / centre_hz) ** 2) ** 2 + (hz * bandwidth_hz / centre_hz**2) ** 2)
        return response

    def _articulation(self, spans: list[tuple[int, int]]) -> tuple[list[float], np.ndarray]:
        """Points, and the four formants at each: a syllable opens into its vowel, and may glide to another or close."""
        rng = self.rng
        turns: list[float] = []
        shapes: list[tuple[float, float, float]] = []
        for start, stop in spans:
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
