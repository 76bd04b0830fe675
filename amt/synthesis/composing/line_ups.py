"""Who plays together: the ensembles that have a repertoire, and those that friends and schools put together."""

from collections.abc import Mapping

from amt.synthesis import instruments
from amt.synthesis.chance import Rng, pick, pick_weighted
from amt.synthesis.instruments import Instrument

_BY_NAME = {one.name.replace(" ", "_"): one for one in (*instruments.ORCHESTRA, *instruments.VOICES)}
_STAND_IN_SHARE = 0.1  # of the players, whose place another instrument of their register takes

# Each of these may stand in a line-up for one of its instruments.
_REGISTERS: dict[str, dict[str, float]] = {
    "S": {"violin": 8, "flute": 6, "oboe": 4, "trumpet": 5, "clarinet": 3, "soprano_saxophone": 1, "alto_saxophone": 1},
    "A": {
        "violin": 5, "clarinet": 7, "oboe": 3, "flute": 2, "trumpet": 3, "alto_saxophone": 3, "viola": 2, "horn": 2,
        "cor_anglais": 0.5,
    },
    "T": {
        "viola": 6, "horn": 5, "tenor_saxophone": 4, "alto_saxophone": 2, "clarinet": 3, "trombone": 3, "cello": 2,
        "bassoon": 2,
    },
    "B": {"cello": 8, "bassoon": 8, "trombone": 4, "tuba": 3, "double_bass": 2, "baritone_saxophone": 1.5},
    "C": {"double_bass": 1, "tuba": 1},
}  # fmt: skip

# From the highest player down, with how often each line-up is drawn.
_STRINGS = {
    "violin violin": 2,
    "violin viola": 1.5,
    "violin cello": 2,
    "viola cello": 0.5,
    "cello cello": 0.4,
    "cello double_bass": 0.4,
    "violin viola cello": 3,
    "violin violin cello": 1.5,
    "violin violin viola": 1,
    "violin violin viola cello": 10,
    "violin viola cello double_bass": 1,
    "violin violin viola cello double_bass": 3,
    "violin violin viola viola cello": 1.2,
    "violin violin viola cello cello": 0.7,
    "violin violin viola viola cello cello": 0.5,
}
_WOODWINDS = {
    "flute flute": 1,
    "flute oboe": 0.5,
    "flute clarinet": 1,
    "clarinet clarinet": 0.7,
    "oboe bassoon": 0.5,
    "clarinet bassoon": 0.6,
    "oboe clarinet bassoon": 1.5,
    "flute oboe clarinet": 0.8,
    "flute clarinet bassoon": 1.2,
    "oboe oboe cor_anglais": 0.3,
    "flute oboe clarinet bassoon": 3.5,
    "flute flute oboe clarinet": 0.6,
    "flute clarinet horn bassoon": 1,
    "flute oboe clarinet horn bassoon": 5,
    "flute flute oboe clarinet bassoon": 0.7,
    "clarinet clarinet horn horn bassoon bassoon": 0.5,
    "oboe oboe horn horn bassoon bassoon": 0.3,
}
_SAXOPHONES = {
    "alto_saxophone alto_saxophone": 0.6,
    "alto_saxophone tenor_saxophone": 0.5,
    "trumpet alto_saxophone tenor_saxophone trombone": 0.6,
    "soprano_saxophone alto_saxophone tenor_saxophone baritone_saxophone": 1.2,
    "alto_saxophone alto_saxophone tenor_saxophone baritone_saxophone": 0.6,
}
_BRASS = {
    "trumpet trumpet": 1.2,
    "trumpet horn": 0.6,
    "trumpet trombone": 1.2,
    "horn horn": 0.4,
    "trombone tuba": 0.5,
    "trumpet horn trombone": 2,
    "trumpet trumpet trombone": 1,
    "trumpet trombone tuba": 0.7,
    "trumpet trumpet horn trombone": 3,
    "trumpet trumpet trombone trombone": 0.8,
    "trumpet trumpet trombone tuba": 1,
    "trumpet horn trombone tuba": 1.2,
    "trombone trombone trombone tuba": 0.3,
    "trumpet trumpet horn trombone tuba": 5,
    "trumpet trumpet horn trombone trombone tuba": 0.4,
}
_MIXED = {
    "flute violin viola cello": 0.7,
    "oboe violin viola cello": 0.6,
    "clarinet violin violin viola cello": 0.7,
    "S S": 1,
    "S A": 2,
    "S T": 1.5,
    "S B": 2.5,
    "S A T": 2,
    "S A B": 4,
    "S T B": 2,
    "S A T B": 13,
    "S S A T B": 1.2,
    "S A T B C": 1.5,
    "S S A T B C": 0.5,
}
ENSEMBLES = _STRINGS | _WOODWINDS | _SAXOPHONES | _BRASS | _MIXED

CHOIRS: dict[str, float] = {
    "soprano alto": 1,
    "alto tenor": 1,
    "tenor bass_voice": 1,
    "soprano alto bass_voice": 1,
    "soprano alto tenor bass_voice": 5,
    "tenor tenor bass_voice bass_voice": 1,
}
SOLOISTS = {
    "violin": 5, "viola": 3, "cello": 4, "double_bass": 2, "flute": 4, "oboe": 3, "cor_anglais": 0.4, "clarinet": 4,
    "bassoon": 3, "soprano_saxophone": 0.7, "alto_saxophone": 2, "tenor_saxophone": 1.3, "baritone_saxophone": 0.4,
    "trumpet": 4, "horn": 3.5, "trombone": 3.5, "tuba": 2,
}  # fmt: skip
WITH_PIANO = SOLOISTS | {
    "violin": 12,
    "cello": 7,
    "violin cello": 9,
    "violin horn": 5,
    "clarinet cello": 2,
    "clarinet viola": 1,
    "violin clarinet": 1,
    "flute cello": 1.5,
    "oboe bassoon": 1,
    "S A": 2,
    "S B": 3,
    "violin viola cello": 3,
    "violin violin viola cello": 2,
    "violin viola cello double_bass": 1,
    "oboe clarinet horn bassoon": 1.5,
}


def line_up(rng: Rng, choices: Mapping[str, float]) -> list[Instrument]:
    names = pick_weighted(rng, choices).split()
    if len(names) > 1:
        names = [_register_of(rng, name) if rng.random() < _STAND_IN_SHARE else name for name in names]
    return [_BY_NAME[pick_weighted(rng, _REGISTERS[name]) if name in _REGISTERS else name] for name in names]


def _register_of(rng: Rng, name: str) -> str:
    """One in which the instrument plays. A singer has no stand-in."""
    return pick(rng, [register for register, players in _REGISTERS.items() if name in players] or [name])
