"""Pitches are MIDI numbers: 60 is middle C, 69 is A4, and a fraction lies between two keys."""

import numpy as np
from numpy.typing import ArrayLike

CONCERT_A_HZ = 440.0


def midi_to_hz(pitch: ArrayLike, concert_pitch_hz: float = CONCERT_A_HZ) -> np.ndarray:
    return concert_pitch_hz * 2.0 ** ((np.asarray(pitch, dtype=float) - 69.0) / 12.0)


def hz_to_midi(hz: ArrayLike, concert_pitch_hz: float = CONCERT_A_HZ) -> np.ndarray:
    return 69.0 + 12.0 * np.log2(np.asarray(hz, dtype=float) / concert_pitch_hz)


def named_pitch(letter: str, sharps: int, octave: int) -> int:
    """C4 is 60, and flats count as negative sharps."""
    return 12 * (octave + 1) + "C D EF G A B".index(letter.upper()) + sharps
