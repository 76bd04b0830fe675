"""The spectra of the orchestra's instruments when they are played loudly, in round numbers."""

from dataclasses import dataclass

import numpy as np

from amt.music.pitch import midi_to_hz
from amt.synthesis.chance import Rng, log_uniform
from amt.synthesis.instruments import Instrument
from amt.synthesis.rendering.filters import resonances


@dataclass(frozen=True)
class _Spectrum:
    tilt: float
    """The nth harmonic of the string or the reed is n ** -tilt of the first."""
    radiated_db: dict[float, float]
    """What the body or the bore then does to each frequency in Hz."""


def _saxophone(formant_hz: float) -> _Spectrum:
    levels_db = {0.2: -6, 1: 0, 1.5: -2, 2.1: -7, 3.2: -3, 5.6: -10, 13: -30}
    return _Spectrum(0.6, {formant_hz * ratio: level_db for ratio, level_db in levels_db.items()})


_SPECTRA = {
    "violin": _Spectrum(1, {190: -18, 280: 0, 360: -7, 480: 2, 700: -3, 1000: 0, 1400: -4, 2500: 4, 8000: -16}),
    "viola": _Spectrum(1, {130: -20, 230: 0, 290: -5, 400: 2, 600: 0, 1000: -3, 1700: 3, 2800: -3, 8000: -24}),
    "cello": _Spectrum(1, {62: -14, 103: 0, 140: -5, 200: 3, 400: 2, 1000: -5, 1500: 3, 2400: 0, 8000: -24}),
    "double bass": _Spectrum(1, {40: -12, 62: 0, 110: 2, 400: 0, 1200: -2, 2500: -12, 8000: -36}),
    "flute": _Spectrum(1.5, {260: -10, 600: 0, 1500: 0, 2500: -6, 4000: -17, 8000: -30}),
    "oboe": _Spectrum(0.2, {230: -14, 600: -7, 1150: 0, 1500: -2, 2100: -13, 3000: -9, 4500: -24, 8000: -45}),
    "cor anglais": _Spectrum(0.2, {160: -14, 700: 0, 1100: -1, 1600: -12, 2300: -9, 4000: -27, 8000: -50}),
    "clarinet": _Spectrum(0.7, {1500: 0, 3000: -5, 4500: -18, 8000: -38}),
    "bassoon": _Spectrum(0, {58: -22, 250: -9, 480: 0, 750: -12, 1150: -10, 1600: -22, 2000: -20, 8000: -65}),
    "soprano saxophone": _saxophone(800),
    "alto saxophone": _saxophone(620),
    "tenor saxophone": _saxophone(500),
    "baritone saxophone": _saxophone(380),
    "trumpet": _Spectrum(0, {180: -14, 700: -3, 1200: 0, 2000: -5, 4000: -19, 8000: -38}),
    "horn": _Spectrum(0, {70: -16, 350: 0, 500: 0, 1000: -11, 2000: -27, 8000: -68}),
    "trombone": _Spectrum(0, {70: -16, 300: -4, 550: 0, 1100: -5, 2000: -15, 4000: -33, 8000: -55}),
    "tuba": _Spectrum(0, {40: -14, 120: -3, 230: 0, 450: -8, 1000: -26, 2000: -48, 8000: -80}),
}
_TONE_HOLES_CUTOFF_HZ = 1500  # below it, a clarinet's bore hardly sounds even harmonics


class Body:
    """One more instrument of a kind, with a size and resonances of its own."""

    def __init__(self, rng: Rng, instrument: Instrument) -> None:
        spectrum = _SPECTRA.get(instrument.name) or _any_spectrum(rng, instrument)
        self.rng = rng
        self.tilt = spectrum.tilt + rng.normal(0, 0.15)
        self.octaves = np.log2(list(spectrum.radiated_db)) + rng.normal(0, 0.1)
        self.radiated_db = list(spectrum.radiated_db.values()) + rng.normal(0, 2, len(self.octaves))
        self.resonances = resonances(rng, depth_db=rng.uniform(1, 5 if instrument.family == "bowed" else 3))
        self.even_level = log_uniform(rng, 0.04, 0.5) if instrument.family == "clarinet" else 1.0

    def levels(self, hz: np.ndarray, syllables: tuple[int, ...]) -> np.ndarray:
        """Of a gesture's harmonics, which have these frequencies `[harmonics, points]`."""
        order = np.arange(1, len(hz) + 1)[:, None]
        above_cutoff = 1 / (1 + (_TONE_HOLES_CUTOFF_HZ / hz[:, -1:]) ** 4)
        source = np.where(order % 2, 1, np.maximum(self.even_level, above_cutoff)) / order**self.tilt
        source *= self.rng.lognormal(0, 0.3, order.shape)
        return source * self.resonances(hz) * 10 ** (np.interp(np.log2(hz), self.octaves, self.radiated_db) / 20)


def _any_spectrum(rng: Rng, instrument: Instrument) -> _Spectrum:
    """For an organ or a synthesiser."""
    lowest_hz = float(midi_to_hz(instrument.lowest))
    bright_hz = log_uniform(rng, 900, 3000)
    return _Spectrum(rng.normal(1, 0.25), {lowest_hz: -6, 2 * lowest_hz: 0, bright_hz: -3, 8 * bright_hz: -50})
