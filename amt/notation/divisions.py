"""The ways in which a beat may be divided, and how often music does so."""

from dataclasses import dataclass
from fractions import Fraction
from functools import cache

from amt.notation.timeline import TICKS

SHORTEST = Fraction(1, 32)
"""In quarters: a 128th."""

type Levels = dict[int, int]
"""By the tick at which each slot starts: how many times the beat was split to reach it."""


@dataclass(frozen=True, eq=False)
class Division:
    levels: Levels
    share: float
    """Roughly, of all divided beats."""
    step: int
    """The ticks of its shortest note value."""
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


def _division(levels: Levels, share: float) -> Division:
    return Division(levels, share, min(end - start for start, end in zip(levels, [*levels, TICKS][1:], strict=True)))


def _against(one: Levels, other: Levels, share: float) -> Division:
    step = TICKS // max(len(one), len(other))
    return Division({tick: min(tick, 1) for tick in sorted(one | other)}, share, step, is_cross_rhythm=True)


_OF_PLAIN_BEATS = (
    _division(_even(2), 0.45),
    _division(_even(2, 2), 0.35),
    _division(_even(3), 0.08),
    _division(_even(2, 2, 2), 0.04),
    _division(_even(2, 3), 0.02),
    _division(_even(3, 2), 0.005),
    _division(_joined(_even(2), _even(3)), 0.004),
    _division(_joined(_even(3), _even(2)), 0.002),
    _division(_even(2, 2, 2, 2), 0.003),
    _division(_even(2, 2, 3), 0.002),
    _division(_even(5), 0.001),
    _division(_even(7), 0.0005),
    _division(_even(2, 5), 0.0002),
    _against(_even(2), _even(3), 0.005),
    _against(_even(2, 2), _even(3), 0.001),
    _against(_even(2, 2), _even(2, 3), 0.001),
)
_OF_DOTTED_BEATS = (
    _division(_even(3), 0.6),
    _division(_even(3, 2), 0.3),
    _division(_even(3, 2, 2), 0.03),
    _division(_even(2), 0.01),
    _division(_even(3, 3), 0.01),
    _division(_even(2, 2), 0.003),
    _division(_joined(_even(2), _even(2), _even(3)), 0.002),
    _division(_joined(_even(2), _even(3), _even(2)), 0.001),
    _division(_joined(_even(3), _even(2), _even(2)), 0.001),
    _division(_even(3, 2, 3), 0.002),
    _division(_even(3, 2, 2, 2), 0.002),
    _division(_even(5), 0.0005),
    _division(_even(7), 0.0005),
    _against(_even(2), _even(3), 0.003),
)
UNDIVIDED = _division(_even(), 1e-6)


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
