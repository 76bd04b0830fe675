"""Which hand plays each note: the way of splitting every chord that asks least of the hands, by a beam search.

Pitches, spans and leaps are in semitones.
"""

import math
from itertools import pairwise
from operator import attrgetter
from typing import NamedTuple

import numpy as np

from amt.notation.placed import PlacedNote, outlasts_another

_BEAM = 3
_HOPELESS = 7.0
_REACH = 12
_MIDDLE = 59.5
_AROUND_S = 1.0
_QUICK_S = 0.2  # a leap that has this much time costs half
_NARROW = (13, 21)  # between these ranges, the music around a chord begins to need both hands

# What a split costs,
_KEYBOARD_SIDE = 0.14  # for each semitone by which a note is on the other hand's side of the keyboard,
_MUSIC_SIDE = 0.22  # and of the music around it
_GAP = -0.15  # for each semitone between the hands
_STRETCH = 0.9  # for each semitone beyond reach
_LEFT_CHORD = 0.55  # times the square of the notes beyond one
_RIGHT_CHORD = 0.45
_UNLIKE_LENGTHS = 1.5  # times the logarithm of their ratio, in one hand

# and what a hand's move costs.
_LEAP = 0.26  # for each semitone
_SLOW_LEAP = 0.06  # however much time it has
_NEW_SHAPE = 0.12  # for each semitone by which it opens or closes
_ENTRY = 1.7  # after a rest
_STILL_HOLDING = 3.0


class _Grip(NamedTuple):
    low: int
    high: int
    release_s: float
    held_s: float
    """Until when a finger holds one of its keys against other notes, if at all."""


class _Split(NamedTuple):
    left_notes: int
    """How many of the chord, from the bottom."""
    cost: float
    left: _Grip | None
    right: _Grip | None


class _Hand(NamedTuple):
    grip: _Grip
    onset_s: float = -math.inf
    release_s: float = -math.inf
    held_s: float = -math.inf
    """Both of all its keys so far."""


class _Path(NamedTuple):
    cost: float
    left: _Hand
    right: _Hand
    left_notes: int = 0
    before: _Path | None = None


def split_hands(chords: list[list[PlacedNote]]) -> tuple[list[PlacedNote], list[PlacedNote]]:
    """The right hand's notes and the left's."""
    notes = [note for chord in chords for note in chord]
    for note, is_held in zip(notes, outlasts_another(notes).tolist(), strict=True):
        note.held_s = note.release_s if is_held else -math.inf
    beam = [_Path(0.0, _Hand(_Grip(48, 48, 0, 0)), _Hand(_Grip(72, 72, 0, 0)))]
    for chord, extremes in zip(chords, _extremes(chords), strict=True):
        onset_s = chord[0].onset_s
        paths: dict[tuple, _Path] = {}
        for split in _splits(chord, *extremes):
            for path in beam:
                left_cost, left = _moved(path.left, split.left, onset_s)
                right_cost, right = _moved(path.right, split.right, onset_s)
                cost = path.cost + split.cost + left_cost + right_cost
                ending = (left.grip, right.grip)
                if ending not in paths or cost < paths[ending].cost:
                    paths[ending] = _Path(cost, left, right, split.left_notes, path)
        ranked = sorted(paths.values(), key=attrgetter("cost"))[:_BEAM]
        beam = [path for path in ranked if path.cost < ranked[0].cost + _HOPELESS]

    right_notes: list[PlacedNote] = []
    left_notes: list[PlacedNote] = []
    path = beam[0]
    for chord in reversed(chords):
        left_notes += chord[: path.left_notes]
        right_notes += chord[path.left_notes :]
        path = path.before or path
    return right_notes, left_notes


def _extremes(chords: list[list[PlacedNote]]) -> list[tuple[int, int]]:
    """The lowest and the highest pitch around each chord."""
    times_s = np.maximum.accumulate([chord[0].onset_s for chord in chords])
    firsts = times_s.searchsorted(times_s - _AROUND_S).tolist()
    stops = times_s.searchsorted(times_s + _AROUND_S).tolist()
    lows = [chord[0].pitch for chord in chords]
    highs = [chord[-1].pitch for chord in chords]
    return [(min(lows[first:stop]), max(highs[first:stop])) for first, stop in zip(firsts, stops, strict=True)]


def _splits(chord: list[PlacedNote], lowest: int, highest: int) -> list[_Split]:
    """Those that are worth trying."""
    music_side = _MUSIC_SIDE * min(max((highest - lowest - _NARROW[0]) / (_NARROW[1] - _NARROW[0]), 0), 1)
    middle = (lowest + highest) / 2
    gaps = [0, *(min(upper.pitch - lower.pitch, _REACH) for lower, upper in pairwise(chord)), 0]
    splits = []
    side_cost = 0.0
    for count, gap in enumerate(gaps):
        if count:
            pitch = chord[count - 1].pitch
            side_cost += _KEYBOARD_SIDE * (pitch - _MIDDLE) + music_side * (pitch - middle)
        left_cost, left = _gripped(chord[:count], _LEFT_CHORD)
        right_cost, right = _gripped(chord[count:], _RIGHT_CHORD)
        splits.append(_Split(count, side_cost + _GAP * gap + left_cost + right_cost, left, right))
    least = min(split.cost for split in splits)
    return [split for split in splits if split.cost < least + _HOPELESS]


def _gripped(notes: list[PlacedNote], chord_cost: float) -> tuple[float, _Grip | None]:
    if not notes:
        return 0.0, None
    if len(notes) == 1:
        return 0.0, _Grip(notes[0].pitch, notes[0].pitch, notes[0].release_s, notes[0].held_s)
    release_s = max(note.release_s for note in notes)
    grip = _Grip(notes[0].pitch, notes[-1].pitch, release_s, max(note.held_s for note in notes))
    span = grip.high - grip.low
    lengths_s = [note.release_s - note.onset_s + 0.1 for note in notes]
    cost = chord_cost * (len(notes) - 1) ** 2 + _STRETCH * max(span - _REACH, 0)
    return cost + _UNLIKE_LENGTHS * math.log(max(lengths_s) / min(lengths_s)), grip


def _moved(hand: _Hand, grip: _Grip | None, onset_s: float) -> tuple[float, _Hand]:
    if grip is None:
        return 0.0, hand
    low, high, release_s, held_s = grip
    old_low, old_high, _, _ = hand.grip
    leap = (abs(low - old_low) + abs(high - old_high)) / 2
    beyond_reach = max(max(high, old_high) - min(low, old_low) - _REACH, 0)
    cost = _LEAP * (leap + 2 * beyond_reach) / (1 + abs(onset_s - hand.onset_s) / _QUICK_S)
    cost += _SLOW_LEAP * min(leap, 20) + _NEW_SHAPE * min(abs(high - low - old_high + old_low), 8)
    if hand.release_s < onset_s:
        cost += _ENTRY * min((onset_s - hand.release_s) / 0.3, 1)
    elif hand.held_s > onset_s + 0.1:
        cost += _STILL_HOLDING + _STRETCH * min(beyond_reach, 4)
    return cost, _Hand(grip, onset_s, max(release_s, hand.release_s), max(held_s, hand.held_s))
