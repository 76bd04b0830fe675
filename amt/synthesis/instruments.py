"""The instruments that parts are written for."""

from dataclasses import dataclass

import numpy as np


@dataclass(frozen=True)
class Instrument:
    name: str
    family: str
    """Decides the manner of playing, and the synthesiser's kind of sound."""
    lowest: int
    highest: int
    programs: tuple[int, ...]
    """The General MIDI programs, from 1, that may play its parts. The synthesiser imitates the first."""
    ring_s: float = np.inf
    """How long a struck note at middle C stays audible."""

    @property
    def struck(self) -> bool:
        return self.family in ("piano", "guitar", "plucked", "mallet")

    def reaches(self, pitch: np.ndarray) -> np.ndarray:
        return (pitch >= self.lowest) & (pitch <= self.highest)


PIANO = Instrument("piano", "piano", 21, 108, programs=(1, 1, 1, 2, 2, 4), ring_s=10.0)
GUITAR = Instrument(
    "guitar", "guitar", 38, 86, programs=(25, 25, 25, 26, 26, 26, 26, 26, 27, 27, 28, 28, 30), ring_s=4.0
)
OPEN_STRINGS = np.array([40, 45, 50, 55, 59, 64])
"""A guitar's."""
BASS = Instrument("bass", "guitar", 28, 60, programs=(33, 34, 35, 36), ring_s=1.5)
ACOUSTIC_GUITAR = Instrument("acoustic guitar", "guitar", 38, 86, programs=(26, 26, 26, 25), ring_s=4.0)
ELECTRIC_GUITAR = Instrument("electric guitar", "guitar", 38, 88, programs=(28, 28, 27), ring_s=5.0)
DISTORTED_GUITAR = Instrument("distorted guitar", "guitar", 38, 88, programs=(30, 31), ring_s=6.0)
SYNTH_BASS = Instrument("synth bass", "organ", 28, 60, programs=(39, 40))
ROCK_ORGAN = Instrument("rock organ", "organ", 36, 91, programs=(17, 18, 19))
PAD = Instrument("pad", "organ", 36, 91, programs=(90, 89, 91, 51, 52))
DRUMS = Instrument("drums", "drums", 35, 82, programs=(1, 1, 2, 3, 9, 10, 17, 18, 25, 26, 27, 33, 33, 34, 41))
"""Its programs are kits, and the pitches of its notes are General MIDI's drum keys."""
ORGAN = Instrument("organ", "organ", 36, 91, programs=(21, 22, 23, 81, 82))
SECTION = Instrument("strings", "organ", 36, 88, programs=(49, 49, 62, 53))
KEYBOARDS = (
    Instrument("electric piano", "piano", 28, 100, programs=(3, 5, 5, 6), ring_s=5.0),
    Instrument("harpsichord", "plucked", 29, 89, programs=(7, 8), ring_s=3.0),
    Instrument("harp", "plucked", 36, 96, programs=(47, 108, 106), ring_s=1.5),
    Instrument("vibraphone", "mallet", 53, 89, programs=(12,), ring_s=3.0),
    Instrument("marimba", "mallet", 45, 96, programs=(13, 46), ring_s=0.4),
    ORGAN,
)
_VOICE_PROGRAMS = (53, 54, 54, 55, 86)
VOICES = (
    Instrument("bass voice", "voice", 40, 64, _VOICE_PROGRAMS),
    Instrument("tenor", "voice", 46, 70, _VOICE_PROGRAMS),
    Instrument("alto", "voice", 52, 76, _VOICE_PROGRAMS),
    Instrument("soprano", "voice", 58, 83, _VOICE_PROGRAMS),
)
BOWED = (
    Instrument("violin", "bowed", 55, 100, programs=(41, 41, 111)),
    Instrument("viola", "bowed", 48, 86, programs=(42,)),
    Instrument("cello", "bowed", 36, 79, programs=(43,)),
    Instrument("double bass", "bowed", 28, 57, programs=(44,)),
)
WINDS = (
    Instrument("flute", "flute", 60, 96, programs=(74,) * 6 + (73, 75)),
    Instrument("oboe", "reed", 58, 89, programs=(69,)),
    Instrument("cor anglais", "reed", 52, 79, programs=(70,)),
    Instrument("clarinet", "clarinet", 50, 91, programs=(72,)),
    Instrument("bassoon", "reed", 34, 72, programs=(71,)),
    Instrument("soprano saxophone", "reed", 56, 87, programs=(65,)),
    Instrument("alto saxophone", "reed", 49, 81, programs=(66,)),
    Instrument("tenor saxophone", "reed", 44, 76, programs=(67,)),
    Instrument("baritone saxophone", "reed", 36, 69, programs=(68,)),
    Instrument("trumpet", "brass", 54, 84, programs=(57,) * 7 + (60,)),
    Instrument("horn", "brass", 39, 77, programs=(61,)),
    Instrument("trombone", "brass", 38, 72, programs=(58,)),
    Instrument("tuba", "brass", 28, 58, programs=(59,)),
)
ORCHESTRA = BOWED + WINDS
ALL = (PIANO, GUITAR, BASS, *KEYBOARDS, *ORCHESTRA, SECTION, *VOICES)


def for_program(program: int) -> Instrument:
    """The instrument that plays a General MIDI program; the piano where none does."""
    return next((instrument for instrument in ALL if program in instrument.programs), PIANO)
