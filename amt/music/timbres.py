"""The instruments that are told apart by ear, and how each is played.

A parts model has an output for each row of `TIMBRES`, in this order, so a new row needs a new model.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal

import numpy as np


@dataclass(frozen=True)
class Timbre:
    name: str
    program: int
    """General MIDI's, from 1, on which a part that is heard as this is written."""
    alike: Sequence[int]
    """All the programs that count as this."""
    plays: Literal["chords", "line", "double stops"] = "chords"
    lowest: int = 21
    highest: int = 108


TIMBRES = (
    Timbre("piano", 1, range(1, 7)),
    Timbre("guitar", 26, range(25, 33), lowest=38, highest=88),
    Timbre("bass", 34, range(33, 41), "double stops", 23, 67),
    Timbre("voice", 54, (53, 54, 55, 86), "line", 38, 86),
    Timbre("violin", 41, (41, 111), "double stops", 55, 103),
    Timbre("viola", 42, (42,), "double stops", 48, 91),
    Timbre("cello", 43, (43,), "double stops", 36, 84),
    Timbre("double bass", 44, (44,), "double stops", 23, 67),
    Timbre("flute", 74, range(73, 81), "line", 59, 108),
    Timbre("oboe", 69, (69, 70, 110, 112), "line", 52, 93),
    Timbre("clarinet", 72, (72,), "line", 49, 94),
    Timbre("bassoon", 71, (71,), "line", 34, 76),
    Timbre("saxophone", 66, range(65, 69), "line", 36, 88),
    Timbre("trumpet", 57, (57, 60), "line", 52, 87),
    Timbre("horn", 61, (61,), "line", 34, 77),
    Timbre("trombone", 58, (58,), "line", 34, 77),
    Timbre("tuba", 59, (59,), "line", 24, 65),
    # The others, by family.
    Timbre("plucked", 47, (7, 8, 16, 46, 47, *range(105, 109))),
    Timbre("mallets", 12, (*range(9, 16), 48, 109, *range(113, 121))),
    Timbre("organ", 17, range(17, 25)),
    Timbre("ensemble", 49, (45, *range(49, 53), 56, 62, 63, 64)),
    Timbre("synthesiser", 82, (*range(81, 86), *range(87, 105), *range(121, 129))),
)
INDEX = {timbre.name: index for index, timbre in enumerate(TIMBRES)}
STRAY = len(TIMBRES)
"""The model's last class: a note that nobody played, such as another note's partial."""

IS_LINE = np.array([timbre.plays != "chords" for timbre in TIMBRES])
"""By index: whether its player has a single line, as a rule."""

IN_ORCHESTRA = IS_LINE & ~np.isin(np.arange(len(TIMBRES)), [INDEX["voice"], INDEX["bass"]])
"""By index: the winds and bowed strings, which are easily taken for one another."""

KINDS = np.vstack([IN_ORCHESTRA, np.eye(len(TIMBRES), dtype=bool)[~IN_ORCHESTRA]])
"""`[kinds, timbres]`: the orchestra's instruments are one kind, and every other timbre is a kind of its own."""

MOST_SEATS = 6
"""Those who play lines have *seats*, from the highest down. The model knows ensembles of up to this many."""
ALL_SEATS = MOST_SEATS * (MOST_SEATS + 1) // 2

_BY_PROGRAM = np.array([-1, *(next(i for i, one in enumerate(TIMBRES) if n in one.alike) for n in range(1, 129))])


def timbre_of(programs: np.ndarray) -> np.ndarray:
    """Indices into `TIMBRES`, with -1 for program 0, which is unknown."""
    return _BY_PROGRAM[programs]


def first_seat(players: int) -> int:
    """The seats of a solo, a duo, a trio and so on lie side by side. This is where those of so many players begin."""
    return players * (players - 1) // 2
