"""The instruments that parts are written for."""

from dataclasses import dataclass

import numpy as np

from amt.music.notes import Notes


@dataclass(frozen=True)
class Instrument:
    """`programs` are General MIDI, from 1. `ring_s` is how long a struck note at middle C stays audible."""

    name: str
    family: str
    programs: tuple[int, ...]
    lowest: int
    highest: int
    ring_s: float = np.inf

    @property
    def struck(self) -> bool:
        return self.family in ("piano", "guitar", "plucked", "mallet")


@dataclass(frozen=True)
class Part:
    instrument: Instrument
    notes: Notes
    gain_db: float = 0.0
    melodic: bool = False
    """A single line, whose notes may be slurred into each other."""


PIANO = Instrument("piano", "piano", (1, 1, 1, 2, 2, 4), 21, 108, 10.0)
GUITAR = Instrument("guitar", "guitar", (25, 25, 25, 26, 26, 26, 26, 26, 27, 27, 28, 28, 30), 38, 86, 4.0)
BASS = Instrument("bass", "guitar", (33, 34, 35, 36), 28, 60, 1.5)
DRUMS = Instrument("drums", "drums", (1, 9, 17, 33), 35, 81)
ORGAN = Instrument("organ", "organ", (21, 22, 23, 81, 82), 36, 91)
SECTION = Instrument("strings", "organ", (49, 49, 62, 53), 36, 88)
KEYBOARDS = (
    Instrument("electric piano", "piano", (3, 5, 5, 6), 28, 100, 5.0),
    Instrument("harpsichord", "plucked", (7, 8), 29, 89, 3.0),
    Instrument("harp", "plucked", (47, 108, 106), 36, 96, 1.5),
    Instrument("vibraphone", "mallet", (12,), 53, 89, 3.0),
    Instrument("marimba", "mallet", (13, 46), 45, 96, 0.4),
    ORGAN,
)
VOICES = tuple(
    Instrument(name, "voice", (53, 54, 54, 55, 86), lowest, highest)
    for name, lowest, highest in (("bass voice", 40, 64), ("tenor", 46, 70), ("alto", 52, 76), ("soprano", 58, 83))
)
BOWED = (
    Instrument("violin", "bowed", (41, 41, 111), 55, 100),
    Instrument("viola", "bowed", (42,), 48, 86),
    Instrument("cello", "bowed", (43,), 36, 79),
    Instrument("double bass", "bowed", (44,), 28, 57),
)
WINDS = (
    Instrument("flute", "flute", (74, 74, 75, 73), 60, 96),
    Instrument("oboe", "reed", (69,), 58, 89),
    Instrument("cor anglais", "reed", (70,), 52, 79),
    Instrument("clarinet", "clarinet", (72,), 50, 91),
    Instrument("bassoon", "reed", (71,), 34, 72),
    Instrument("alto saxophone", "reed", (66, 65), 51, 82),
    Instrument("tenor saxophone", "reed", (67, 68), 42, 74),
    Instrument("trumpet", "brass", (57, 57, 60), 54, 84),
    Instrument("horn", "brass", (61,), 39, 77),
    Instrument("trombone", "brass", (58,), 38, 72),
    Instrument("tuba", "brass", (59,), 28, 58),
)
ORCHESTRA = BOWED + WINDS
ALL = (PIANO, GUITAR, BASS, *KEYBOARDS, *ORCHESTRA, SECTION, *VOICES)


def for_program(program: int) -> Instrument:
    """The instrument that plays a General MIDI program; the piano where none does."""
    return next((instrument for instrument in ALL if program in instrument.programs), PIANO)


def that_can_play(rng: np.random.Generator, notes: Notes, choices: tuple[Instrument, ...]) -> Instrument:
    """One of the choices whose range holds the most of the notes."""
    held = np.array([((notes.pitch >= one.lowest) & (notes.pitch <= one.highest)).sum() for one in choices])
    return choices[rng.choice(np.flatnonzero(held >= 0.92 * held.max()))]
