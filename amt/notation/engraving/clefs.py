"""Clefs and octave lines: the cheapest path through a staff, where ledger lines, changes and unusual clefs all cost."""

from collections.abc import Iterator, Mapping, Sequence
from itertools import groupby
from typing import NamedTuple

import numpy as np

from amt.notation.engraving.sheet import BASS, TREBLE, Clef, Measure, OctaveLine, SheetStaff, StaffBar, Symbol
from amt.viterbi import best_path

_EASY_STEPS = 4
"""Beyond the staff, which is two ledger lines. From there a chord costs the square of its further lines."""
_COST_OF_A_STEP = 0.05
_COST_OF_A_CLEF = 9.0
_COST_OF_A_LINE = 5.0
_WITHIN_A_BAR = 1.4
_UNDER_A_TIE = 4.0


class Reading(NamedTuple):
    """A way to draw notes on a staff."""

    clef: Clef
    octaves: int = 0


LAST_RESORTS = {
    Reading(TREBLE): 12.0,
    Reading(BASS): 12.0,
    Reading(TREBLE, 1): 12.0,
    Reading(TREBLE, 2): 30.0,
    Reading(BASS, -1): 20.0,
}
"""What each costs for a chord, on any instrument."""


class _Stretch(NamedTuple):
    """Between two places where the reading may change."""

    start: int
    end: int
    notes: list[Symbol]
    change_factor: float
    has_voices: bool


def add_clefs(staff: SheetStaff, measures: Sequence[Measure], usual: Mapping[Reading, float], other_lines: Sequence[OctaveLine]) -> None:
    """`usual` has the instrument's own readings, the first of which is its home, with what each costs for a chord.

    No octave line is drawn in a bar that has one of `other_lines`, since verovio confuses two in one part.
    """
    costs = dict(usual) | {reading: cost for reading, cost in LAST_RESORTS.items() if reading not in usual}
    readings = list(costs)
    stretches = [one for bar, measure in zip(staff.bars, measures, strict=True) for one in _stretches(bar, measure)]
    changes = np.array([[_change_cost(before, after) for after in readings] for before in readings])
    factors = np.array([stretch.change_factor for stretch in stretches])
    reading_costs = _reading_costs(stretches, costs)
    reading_costs[0] += changes[0] / 2
    bar_of_stretch = np.searchsorted([measure.end for measure in measures], [one.start for one in stretches], "right")
    is_taken = _bars_under(other_lines, measures)[bar_of_stretch]
    reading_costs[np.ix_(is_taken, [reading.octaves != 0 for reading in readings])] = np.inf
    path = [readings[state] for state in best_path(-reading_costs, -factors[:, None, None] * changes)]

    for clef, run in groupby(zip(path, stretches, strict=True), lambda chosen: chosen[0].clef):
        staff.clefs[next(run)[1].start] = clef
    for reading, run in groupby(zip(path, stretches, strict=True), lambda chosen: chosen[0]):
        if reading.octaves and (played := [stretch for _, stretch in run if stretch.notes]):
            start = played[0].start if played[0].has_voices else played[0].notes[0].start
            end = played[-1].end if played[-1].has_voices else played[-1].notes[-1].end
            staff.octave_lines.append(OctaveLine(start, end, reading.octaves))


def _bars_under(lines: Sequence[OctaveLine], measures: Sequence[Measure]) -> np.ndarray:
    started = np.searchsorted([line.start for line in lines], [measure.end for measure in measures])
    ended = np.searchsorted([line.end for line in lines], [measure.start for measure in measures], "right")
    return started > ended


def _stretches(bar: StaffBar, measure: Measure) -> Iterator[_Stretch]:
    """A bar with a second voice is one. Others are parted on the beats, outside beams and tuplets."""
    has_voices = any(bar[1:])
    parts = [[symbol for voice in bar for symbol in voice]] if has_voices else _parted(bar[0], measure)
    for symbols in parts:
        start = symbols[0].start
        factor = 1.0 if start == measure.start else _WITHIN_A_BAR
        if any(symbol.tied_back for symbol in symbols if symbol.start == start):
            factor *= _UNDER_A_TIE
        yield _Stretch(start, symbols[-1].end, [symbol for symbol in symbols if symbol.heads], factor, has_voices)


def _parted(symbols: Sequence[Symbol], measure: Measure) -> list[list[Symbol]]:
    parts: list[list[Symbol]] = []
    under_beam = False
    for symbol in symbols:
        if not parts or (symbol.value.start % measure.beat == 0 and not under_beam):
            parts.append([])
        parts[-1].append(symbol)
        if symbol.beams:
            under_beam = symbol.beams[0] != "end"
    return parts


def _change_cost(before: Reading, after: Reading) -> float:
    return _COST_OF_A_CLEF * (before.clef != after.clef) + _COST_OF_A_LINE * (before.octaves != after.octaves)


def _reading_costs(stretches: Sequence[_Stretch], costs: Mapping[Reading, float]) -> np.ndarray:
    """By stretch and reading. A silent stretch counts as a chord on the staff, so that long rests lead home."""
    rows = [
        (at, one.heads[0].step, one.heads[-1].step) for at, stretch in enumerate(stretches) for one in stretch.notes
    ]
    stretch, lowest, highest = np.array(rows, dtype=int).reshape(-1, 3).T
    bottom = np.array([reading.clef.lowest_step + 7 * reading.octaves for reading in costs])
    beyond = np.stack([bottom - lowest[:, None], highest[:, None] - (bottom + 8)]).clip(min=0)
    ledger_costs = _COST_OF_A_STEP * beyond + ((beyond - _EASY_STEPS).clip(min=0) / 2) ** 2
    totals = np.bincount(stretch, minlength=len(stretches)).clip(min=1)[:, None] * np.array(list(costs.values()))
    np.add.at(totals, stretch, ledger_costs.sum(axis=0))
    return totals
