"""Where each note of a staff is written to end. Most last until the next; some leave a rest, and some are held on."""

from fractions import Fraction
from itertools import groupby

import numpy as np

from amt.notation.divisions import division_for, divisions_of, nearest_slot
from amt.notation.placed import PlacedNote
from amt.notation.timeline import TICKS, Timeline

_EARLY = 1.0
_EARLY_PEDAL = 0.5
_LATE = 4.0
_OVERLAP_S = 0.04
_ARTICULATION = 0.85
_REST = 0.7
_HELD = 0.6
_WEAK = 0.25
_TIE = 0.5
_ODD = 0.5
_SHORT = 0.5
_PLAIN_VALUES = np.array([1, 1.5, 2, 3, 4, 6, 8, 12, 16, 24])


def settle_starts(notes: list[PlacedNote], timeline: Timeline, shortest: Fraction) -> dict[int, int]:
    """Gives each beat of a staff one division, and returns the level of every slot, by its tick. Bar lines have -1."""
    by_beat = {beat: list(own) for beat, own in groupby(notes, lambda note: note.start // TICKS)}
    levels = {}
    for beat, length in enumerate(timeline.lengths):
        own = by_beat.get(beat, ())
        division = division_for(frozenset(note.start % TICKS for note in own), divisions_of(length, shortest))
        for note in own:
            note.start = beat * TICKS + nearest_slot(division, note.start % TICKS)
        levels.update({beat * TICKS + tick: level for tick, level in division.levels.items()})
    return levels | dict.fromkeys((timeline.downbeats * TICKS).tolist(), -1)


def choose_ends(notes: list[PlacedNote], levels: dict[int, int], timeline: Timeline, may_hold: bool) -> None:
    """Each note gets the cheapest of a few slots around its release. `may_hold` lets it last past the next note."""
    slots = np.array(list(levels))
    level = np.array(list(levels.values()))
    start = np.array([note.start for note in notes])
    onset_s, release_s, offset_s = np.array([(note.onset_s, note.release_s, note.offset_s) for note in notes]).T
    starts = np.append(np.unique(start), slots[-1])
    following = starts[starts.searchsorted(start, side="right")][:, None]

    def played(end_s: np.ndarray) -> np.ndarray:
        return np.maximum(timeline.beats_at(end_s) - timeline.beats_at(onset_s), 0.02)[:, None] * TICKS

    pressed = played(release_s - _OVERLAP_S * (release_s - onset_s > 3 * _OVERLAP_S)) / _ARTICULATION
    sounded = np.maximum(played(offset_s), pressed)
    start = start[:, None]
    grids = (slots, starts, slots[level <= 0], slots[level < 0])
    around = [grid.take(grid.searchsorted(start + pressed) + np.array([-1, 0, 1]), mode="clip") for grid in grids]
    ends = np.hstack([following, *around])
    ends = np.where((ends > start) & (may_hold | (ends < following)), ends, following)

    length = ends - start
    end_level = level[slots.searchsorted(ends)]
    is_start = np.isin(ends, starts[:-1])
    costs = _LATE * np.log(pressed / length).clip(min=0)
    costs += _EARLY_PEDAL * np.log(length / pressed).clip(min=0)
    costs += (_EARLY - _EARLY_PEDAL) * np.log(length / sounded).clip(min=0)
    costs += _REST * ~is_start + _HELD * (ends > following)
    costs += _WEAK * end_level * (ends != following)
    beats_passed = (ends - 1) // TICKS - start // TICKS
    costs += _TIE * ((beats_passed > 0) & (start % TICKS > 0))
    costs += _TIE * (timeline.bar_at(ends - 1) > timeline.bar_at(start))
    costs += _ODD * ((beats_passed > 0) & (ends % TICKS > 0))
    for note, end in zip(notes, ends[np.arange(len(notes)), costs.argmin(axis=1)].tolist(), strict=True):
        note.end = end
