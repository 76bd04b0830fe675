"""Notes that are played and are written as a sign or in small print: trills, grace notes and spread chords."""

from operator import attrgetter

import numpy as np

from amt.music.notes import Notes
from amt.notation.onsets import TOGETHER_S
from amt.notation.placed import PlacedNote

_TRILL_NOTES = 6
_TRILL_GAP_S = 0.16  # the longest
_TRILL_PACE_S = 0.085  # on average
_TRILL_SHARE = 0.25  # of a part's notes, beyond which alternating is its figuration
_LONG_TRILL = 60  # notes
_WIDEST_GRACE = 7  # semitones
_SPREAD_S = 0.12


def without_trills(notes: Notes) -> tuple[Notes, np.ndarray]:
    """Each trill becomes one note on its lower pitch. With a mask of those notes."""
    keys = notes.key
    trills = [trill for key in np.unique(keys) for step in (1, 2) for trill in _alternations(notes, keys, key, step)]
    if not trills or sum(map(len, trills)) > max(_TRILL_SHARE * len(notes), _LONG_TRILL):
        return notes, np.zeros(len(notes), dtype=bool)
    is_plain = np.ones(len(notes), dtype=bool)
    rows = []
    for trill in sorted(trills, key=len, reverse=True):
        if is_plain[trill].all():
            is_plain[trill] = False
            rows.append((trill[0], trill[-1], keys[trill].min()))
    first, last, key = np.array(rows).T
    held = Notes.from_columns(notes.onset_s[first], notes.offset_s[last], key, release_s=notes.release_s[last])
    written = Notes.join([notes[is_plain], held])
    return written, written.among(held)


def _alternations(notes: Notes, keys: np.ndarray, key: int, step: int) -> list[np.ndarray]:
    pair = np.flatnonzero((keys == key) | (keys == key + step))
    gaps_s = np.diff(notes.onset_s[pair])
    goes_on = (np.diff(keys[pair]) != 0) & (gaps_s < _TRILL_GAP_S) & (gaps_s > 0)
    starts, stops = np.flatnonzero(np.diff(goes_on, prepend=False, append=False)).reshape(-1, 2).T
    is_long = stops - starts + 1 >= _TRILL_NOTES
    runs = zip(starts[is_long], stops[is_long], strict=True)
    return [pair[start : stop + 1] for start, stop in runs if gaps_s[start:stop].mean() < _TRILL_PACE_S]


def with_graces(chord: list[PlacedNote], is_line: bool) -> list[PlacedNote]:
    """Of notes with one start, those that give way to a later one become its grace notes. A key is written once."""
    if len(chord) == 1:
        return chord
    main: dict[int, PlacedNote] = {}
    for note in sorted(chord, key=attrgetter("onset_s"), reverse=True):
        later = [other for other in main.values() if other.onset_s > note.onset_s + TOGETHER_S]
        goal = min(later, key=lambda other: abs(other.pitch - note.pitch), default=None)
        if goal and _gives_way(note, goal, is_line):
            goal.graces = (note.pitch, *goal.graces)
        else:
            main.setdefault(note.pitch, note)
    return list(main.values())


def _gives_way(note: PlacedNote, goal: PlacedNote, is_line: bool) -> bool:
    leap = abs(note.pitch - (*goal.graces, goal.pitch)[0])
    if not leap:
        return False
    if is_line or leap <= 2:
        return note.pitch == goal.pitch or note.release_s < (goal.onset_s + goal.release_s) / 2
    return leap <= _WIDEST_GRACE and note.offset_s < goal.onset_s + TOGETHER_S


def mark_spread(chord: list[PlacedNote]) -> None:
    """If three notes or more come one after another, from the bottom up."""
    if len(chord) >= 3 and chord[-1].onset_s - chord[0].onset_s > _SPREAD_S:
        gaps_s = np.diff([note.onset_s for note in chord])
        is_spread = bool(gaps_s.min() > -TOGETHER_S / 2 and np.sum(gaps_s > TOGETHER_S) >= 2)
        for note in chord:
            note.spread = is_spread
