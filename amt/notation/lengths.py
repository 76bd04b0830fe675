"""Where each note of a staff is written to end. Most last until the next; some leave a rest, and some are held on."""

from fractions import Fraction
from itertools import groupby

import numpy as np

from amt.notation.divisions import division_for, divisions_of, nearest_slot
from amt.notation.placed import PlacedNote, outlasts_another
from amt.notation.timeline import TICKS, Timeline

_BAR_LINE = -1  # as a level

# What an end costs for each unit of the logarithm by which it lies
_AFTER_RELEASE = 0.5
_AFTER_SOUND = 0.8
_BEFORE_RELEASE = 3.5
# and for what it adds to the page.
_REST = 0.7
_SECOND_VOICE = 0.8
_SECOND_VOICE_OFF_BEAT = 5.0
_WEAK_END = 0.4  # for each level of its slot
_SYNCOPATION = 0.5
_TIE_OVER_BAR = 0.5
_ODD_END = 0.4


def settle_starts(notes: list[PlacedNote], timeline: Timeline, shortest: Fraction) -> dict[int, int]:
    """Gives each beat of a staff one division, and returns the level of every slot, by its tick."""
    by_beat = {beat: list(own) for beat, own in groupby(notes, lambda note: note.start // TICKS)}
    levels: dict[int, int] = {}
    for beat, length in enumerate(timeline.lengths):
        own = by_beat.get(beat, ())
        division = division_for(frozenset(note.start % TICKS for note in own), divisions_of(length, shortest))
        for note in own:
            note.start = beat * TICKS + nearest_slot(division, note.start % TICKS)
        levels.update({beat * TICKS + tick: level for tick, level in division.levels.items()})
    return levels | dict.fromkeys((timeline.downbeats * TICKS).tolist(), _BAR_LINE)


def choose_ends(notes: list[PlacedNote], levels: dict[int, int], timeline: Timeline, may_hold: bool) -> None:
    """Each note gets the cheapest of a few slots around its release. `may_hold` lets it last past the next note."""
    slots = np.array(list(levels))
    level = np.array(list(levels.values()))
    starts, chord = np.unique([note.start for note in notes], return_inverse=True)
    onset_s, release_s, offset_s = np.array([(note.onset_s, note.release_s, note.offset_s) for note in notes]).T
    start = starts[chord, None]
    following = np.append(starts, slots[-1])[chord + 1, None]

    def played(end_s: np.ndarray) -> np.ndarray:
        return np.maximum(timeline.beats_at(end_s) - timeline.beats_at(onset_s), 0.02)[:, None] * TICKS

    pressed = played(release_s)
    grids = (slots, starts, slots[level <= 0], slots[level == _BAR_LINE])
    around = [grid.take(grid.searchsorted(start + pressed) + np.arange(-1, 2), mode="clip") for grid in grids]
    ends = np.hstack([following, *around])
    is_held = may_hold & outlasts_another(notes)
    ends = np.where((ends > start) & (is_held[:, None] | (ends < following)), ends, following)

    length = ends - start
    costs = _BEFORE_RELEASE * np.log(pressed / length).clip(min=0)
    costs += _AFTER_RELEASE * np.log(length / pressed).clip(min=0)
    costs += _AFTER_SOUND * np.log(length / played(offset_s)).clip(min=0)
    costs += _REST * ~np.isin(ends, starts) + (ends > following) * np.where(
        start % TICKS, _SECOND_VOICE_OFF_BEAT, _SECOND_VOICE
    )
    costs += _WEAK_END * level[slots.searchsorted(ends)].clip(min=0) * (ends != following)
    crosses_beat = (ends - 1) // TICKS > start // TICKS
    costs += crosses_beat * (_SYNCOPATION * (start % TICKS > 0) + _ODD_END * (ends % TICKS > 0))
    costs += _TIE_OVER_BAR * (timeline.bar_at(ends - 1) > timeline.bar_at(start))
    for note, end in zip(notes, ends[np.arange(len(notes)), costs.argmin(axis=1)].tolist(), strict=True):
        note.end = end
