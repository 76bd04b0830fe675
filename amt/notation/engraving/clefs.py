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


_LAST_RESORTS = {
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
    symbols: list[Symbol]
    notes: list[Symbol]
    starts_bar: bool
    is_tied_back: bool
    has_voices: bool


def add_clefs(
    staff: SheetStaff, measures: Sequence[Measure], usual: Mapping[Reading, float], other_lines: Sequence[OctaveLine]
) -> None:
    """`usual` has the instrument's own readings, the first of which is its home, with what each costs for a chord.

    No octave line is drawn in a bar that has one of `other_lines`, since verovio confuses two in one part.
    """
    costs = dict(usual) | {reading: cost for reading, cost in _LAST_RESORTS.items() if reading not in usual}
    readings = list(costs)
    stretches = [one for bar, measure in zip(staff.bars, measures, strict=True) for one in _stretches(bar, measure)]
    reading_costs = _reading_costs(stretches, costs)
    away = [_COST_OF_A_CLEF / 2 * (one.clef != readings[0].clef) + _COST_OF_A_LINE * bool(one.octaves) for one in costs]
    reading_costs[[0, -1]] += away
    bar_of_stretch = np.searchsorted([measure.end for measure in measures], [one.start for one in stretches], "right")
    is_taken = _bars_under(other_lines, measures)[bar_of_stretch]
    reading_costs[np.ix_(is_taken, [reading.octaves != 0 for reading in readings])] = np.inf
    path = [readings[state] for state in best_path(-reading_costs, -_change_costs(stretches, readings))]

    for clef, run in groupby(zip(path, stretches, strict=True), lambda chosen: chosen[0].clef):
        staff.clefs[next(run)[1].start] = clef
    for reading, run in groupby(zip(path, stretches, strict=True), lambda chosen: chosen[0]):
        if reading.octaves and (played := [stretch for _, stretch in run if stretch.notes]):
            staff.octave_lines.append(_line_over(played, reading.octaves))


def _line_over(stretches: Sequence[_Stretch], octaves: int) -> OctaveLine:
    """Where there are two voices it spans whole bars. Over one such bar, the rests are shown for it to hold on to."""
    first, last = (one.symbols if one.has_voices else one.notes for one in (stretches[0], stretches[-1]))
    if len(stretches) == 1:
        for symbol in first:
            symbol.is_hidden = False
    return OctaveLine(first[0].start, last[-1].end, octaves)


def _bars_under(lines: Sequence[OctaveLine], measures: Sequence[Measure]) -> np.ndarray:
    started = np.searchsorted([line.start for line in lines], [measure.end for measure in measures])
    ended = np.searchsorted([line.end for line in lines], [measure.start for measure in measures], "right")
    return started > ended


def _stretches(bar: StaffBar, measure: Measure) -> Iterator[_Stretch]:
    """A bar with a second voice is one. Others are parted on the beats, outside beams and not before graces."""
    has_voices = any(bar[1:])
    parts = [[symbol for voice in bar for symbol in voice]] if has_voices else _parted(bar[0], measure)
    for symbols in parts:
        start = symbols[0].start
        notes = [symbol for symbol in symbols if symbol.heads]
        is_tied_back = any(note.tied_back and note.start == start for note in notes)
        yield _Stretch(start, symbols, notes, start == measure.start, is_tied_back, has_voices)


def _parted(symbols: Sequence[Symbol], measure: Measure) -> list[list[Symbol]]:
    parts: list[list[Symbol]] = []
    under_beam = False
    for symbol in symbols:
        if not parts or (symbol.value.start % measure.beat == 0 and not under_beam and not symbol.graces):
            parts.append([])
        parts[-1].append(symbol)
        if symbol.beams:
            under_beam = symbol.beams[0] != "end"
    return parts


def _change_costs(stretches: Sequence[_Stretch], readings: Sequence[Reading]) -> np.ndarray:
    """By stretch, and the readings before and in it. MuseScore would undo a tie at the edge of an octave line."""
    new_clef = np.array([[before.clef != after.clef for after in readings] for before in readings])
    new_octave = np.array([[before.octaves != after.octaves for after in readings] for before in readings])
    factors = np.array([1.0 if stretch.starts_bar else _WITHIN_A_BAR for stretch in stretches])
    costs = factors[:, None, None] * (_COST_OF_A_CLEF * new_clef + _COST_OF_A_LINE * new_octave)
    costs[[stretch.is_tied_back for stretch in stretches]] *= np.where(new_octave, np.inf, _UNDER_A_TIE)
    return costs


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
