"""Pitches are MIDI numbers: 60 is middle C, 69 is A4, and a fraction lies between two keys."""

import re

import numpy as np
from numpy.typing import ArrayLike

from amt.errors import AmtError

CONCERT_A_HZ = 440.0

_NAME = re.compile(r"([A-Ga-g])([#♯]{0,2}|[b♭]{0,2})(-?[0-9])")


def midi_to_hz(pitch: ArrayLike, concert_pitch_hz: float = CONCERT_A_HZ) -> np.ndarray:
    return concert_pitch_hz * 2.0 ** ((np.asarray(pitch, dtype=float) - 69.0) / 12.0)


def hz_to_midi(hz: ArrayLike, concert_pitch_hz: float = CONCERT_A_HZ) -> np.ndarray:
    return 69.0 + 12.0 * np.log2(np.asarray(hz, dtype=float) / concert_pitch_hz)


def named_pitch(letter: str, sharps: int, octave: int) -> int:
    """C4 is 60, and flats count as negative sharps."""
    return 12 * (octave + 1) + "C D EF G A B".index(letter.upper()) + sharps


def pitch_named(name: str) -> int | None:
    """The pitch of a name such as `C4`, `f#2` or `B♭-1`, or None if it is none."""
    match = _NAME.fullmatch(name.strip())
    if not match:
        return None
    letter, accidentals, octave = match.groups()
    return named_pitch(letter, sum(1 if sign in "#♯" else -1 for sign in accidentals), int(octave))


def pitch_of(given: int | str) -> int:
    """A MIDI number or a name, as a user gives it."""
    if not isinstance(given, str):
        return given
    pitch = int(given) if re.fullmatch(r"\s*[-+]?\d{1,9}\s*", given) else pitch_named(given)
    if pitch is None:
        raise AmtError(f"{given!r} is not a pitch; give a MIDI number, or a name such as E1, F#3 or Bb5")
    return pitch
