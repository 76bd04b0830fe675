"""The ways in which a beat may be divided, and how often music does so."""

from dataclasses import dataclass, replace
from fractions import Fraction
from functools import cache
from itertools import pairwise

from amt.notation.timeline import TICKS

SHORTEST = Fraction(1, 32)
"""In quarters: a 128th."""

type Levels = dict[int, int]
"""By the tick at which each slot starts: how many times the beat was split to reach it."""


@dataclass(frozen=True, eq=False)
class Division:
    levels: Levels
    rarity: float
    """The negative log of its chance. Fine and odd divisions can fit anything, so theirs is exaggerated."""
    step: int
    """The ticks of its shortest note value."""
    is_tuplet: bool = False
    is_cross_rhythm: bool = False
    """Two divisions at once, such as two against three, which takes two staves."""


def _joined(*spans: Levels) -> Levels:
    """Side by side, in one beat."""
    slots = {
        (index * TICKS + tick) // len(spans): level + 1
        for index, span in enumerate(spans)
        for tick, level in span.items()
    }
    return slots | {0: 0}


def _even(*factors: int) -> Levels:
    return _joined(*[_even(*factors[1:])] * factors[0]) if factors else {0: 0}


def _plain(levels: Levels, rarity: float) -> Division:
    return Division(levels, rarity, min(end - start for start, end in pairwise([*levels, TICKS])))


def _tuplet(levels: Levels, rarity: float) -> Division:
    return replace(_plain(levels, rarity), is_tuplet=True)


def _against(one: Levels, other: Levels, rarity: float) -> Division:
    step = TICKS // max(len(one), len(other))
    return Division(
        {tick: min(tick, 1) for tick in sorted(one | other)}, rarity, step, is_tuplet=True, is_cross_rhythm=True
    )


EIGHTHS = _plain(_even(2), 0.7)
_OF_PLAIN_BEATS = (
    EIGHTHS,
    _plain(_even(2, 2), 1.0),
    _tuplet(_even(3), 3.0),
    _plain(_even(2, 2, 2), 4.0),
    _tuplet(_even(2, 3), 5.0),
    _tuplet(_even(3, 2), 7.0),
    _tuplet(_joined(_even(2), _even(3)), 7.5),
    _tuplet(_joined(_even(3), _even(2)), 8.5),
    _plain(_even(2, 2, 2, 2), 8.0),
    _tuplet(_even(2, 2, 3), 8.5),
    _tuplet(_even(5), 9.5),
    _tuplet(_even(7), 10.5),
    _tuplet(_even(2, 5), 11.5),
    _against(_even(2), _even(3), 7.0),
    _against(_even(2, 2), _even(3), 9.5),
    _against(_even(2, 2), _even(2, 3), 9.5),
)
_OF_DOTTED_BEATS = (
    _plain(_even(3), 0.5),
    _plain(_even(3, 2), 1.0),
    _plain(_even(3, 2, 2), 4.5),
    _tuplet(_even(2), 6.0),
    _tuplet(_even(3, 3), 6.0),
    _tuplet(_even(2, 2), 8.0),
    _tuplet(_joined(_even(2), _even(2), _even(3)), 8.5),
    _tuplet(_joined(_even(2), _even(3), _even(2)), 9.5),
    _tuplet(_joined(_even(3), _even(2), _even(2)), 9.5),
    _tuplet(_even(3, 2, 3), 8.5),
    _plain(_even(3, 2, 2, 2), 8.5),
    _tuplet(_even(5), 10.5),
    _tuplet(_even(7), 10.5),
    _against(_even(2), _even(3), 8.0),
)
UNDIVIDED = _plain(_even(), 14.0)


@cache
def divisions_of(beat: Fraction, shortest: Fraction) -> tuple[Division, ...]:
    """Those without values under `shortest`, the plainest first. Both lengths are in quarters."""
    listed = _OF_DOTTED_BEATS if beat.numerator == 3 else _OF_PLAIN_BEATS
    return tuple(one for one in listed if beat * one.step >= shortest * TICKS) or (UNDIVIDED,)


@cache
def division_for(ticks: frozenset[int], divisions: tuple[Division, ...]) -> Division:
    """The plainest on which one voice can have these ticks of a beat, or else the one that moves them least."""

    def misfit(division: Division) -> tuple[int, int]:
        moved = [nearest_slot(division, tick) for tick in ticks]
        return len(ticks) - len(set(moved)), sum(abs(to - tick) for to, tick in zip(moved, ticks, strict=True))

    return min((one for one in divisions if not one.is_cross_rhythm), key=misfit)


def nearest_slot(division: Division, tick: int) -> int:
    return tick if tick in division.levels else min(division.levels, key=lambda slot: abs(slot - tick))
