"""Which hand plays each note: the way of splitting every chord that asks least of the hands, by a beam search."""

import math
from itertools import pairwise
from operator import itemgetter
from typing import NamedTuple

import numpy as np

from amt.notation.ornaments import PlacedNote

_BEAM = 6
_HOPELESS = 9.0
_REACH = 12
_STRETCH = 0.9
_MIDDLE = 61
_SIDE = 0.06
_LOCAL = 0.12
_MOVE = 0.12
_QUICK_S = 0.15
_HOME = 0.06
_CROSS = 0.3
_ENTRY = 0.8
_HELD = 0.5
_FINGERS = 0.5
_CLOSE = 0.3
_OCTAVE = 1.0
_FOLLOW = 0.3
_WINDOW_S = 1.0


class _Hand(NamedTuple):
    low: float
    high: float
    """Of what it played last."""
    home: float
    """The mean of its recent pitches."""
    onset_s: float = -math.inf
    release_s: float = -math.inf


def split_hands(chords: list[list[PlacedNote]]) -> tuple[list[PlacedNote], list[PlacedNote]]:
    """The right hand's notes and the left's."""
    beam: list[tuple] = [(0.0, _Hand(48, 48, 48), _Hand(72, 72, 72), None)]
    for chord, middle in zip(chords, _middles(chords), strict=True):
        splits = _splits(chord, middle)
        onset_s = chord[0].onset_s
        options: dict[tuple, tuple] = {}
        for total, left, right, path in beam:
            for split, cost, lower, upper in splits:
                cost += total
                new_left, new_right = left, right
                if lower:
                    effort, new_left = _moved(left, lower, onset_s)
                    cost += effort
                if upper:
                    effort, new_right = _moved(right, upper, onset_s)
                    cost += effort
                if new_left.high >= new_right.low:
                    apart_s = abs(new_left.onset_s - new_right.onset_s)
                    cost += _CROSS * min(new_left.high - new_right.low + 3, 12) / (1 + apart_s)
                key = (new_left.high, new_left.onset_s, new_right.low, new_right.onset_s)
                if key not in options or cost < options[key][0]:
                    options[key] = (cost, new_left, new_right, (split, path))
        ranked = sorted(options.values(), key=itemgetter(0))[:_BEAM]
        beam = [one for one in ranked if one[0] < ranked[0][0] + _HOPELESS]

    right_notes: list[PlacedNote] = []
    left_notes: list[PlacedNote] = []
    path = beam[0][3]
    for chord in reversed(chords):
        split, path = path
        left_notes += chord[:split]
        right_notes += chord[split:]
    return right_notes, left_notes


def _middles(chords: list[list[PlacedNote]]) -> list[float]:
    times_s = np.maximum.accumulate([chord[0].onset_s for chord in chords])
    first = times_s.searchsorted(times_s - _WINDOW_S)
    last = times_s.searchsorted(times_s + _WINDOW_S)
    lows = [chord[0].pitch for chord in chords]
    highs = [chord[-1].pitch for chord in chords]
    return [(min(lows[a:b]) + max(highs[a:b])) / 2 for a, b in zip(first.tolist(), last.tolist(), strict=True)]


def _splits(chord: list[PlacedNote], middle: float) -> list[tuple]:
    pitches = [note.pitch for note in chord]
    pulls = [_SIDE * (pitch - _MIDDLE) + _LOCAL * (pitch - middle) for pitch in pitches]
    gaps = [math.inf, *(upper - lower for lower, upper in pairwise(pitches)), math.inf]
    splits = []
    for split in range(len(chord) + 1):
        cost = sum(pulls[:split]) + _CLOSE * max(5 - gaps[split], 0)
        shapes = []
        for notes in (chord[:split], chord[split:]):
            if notes:
                span = notes[-1].pitch - notes[0].pitch
                cost += _STRETCH * max(span - _REACH, 0) + _FINGERS * (len(notes) - 1) ** 2 / 2 - _OCTAVE * (span == 12)
            shapes.append(notes and (notes[0].pitch, notes[-1].pitch, max(note.release_s for note in notes)))
        splits.append((split, cost, *shapes))
    least = min(split[1] for split in splits)
    return [split for split in splits if split[1] < least + _HOPELESS]


def _moved(hand: _Hand, shape: tuple[int, int, float], onset_s: float) -> tuple[float, _Hand]:
    low, high, release_s = shape
    gap_s = max(onset_s - hand.onset_s, 0)
    centre = (low + high) / 2
    leap = (abs(low - hand.low) + abs(high - hand.high)) / 2
    haste = 1 / (1 + gap_s / _QUICK_S)
    span = max(high, hand.high) - min(low, hand.low)
    cost = _MOVE * (leap + 2 * max(span - _REACH, 0)) * 2 * haste + _HOME * min(abs(centre - hand.home), 20)
    cost += _ENTRY * min(max(onset_s - hand.release_s, 0) / 0.3, 1)
    if hand.release_s > onset_s + 0.1:
        cost += _HELD * (1 + min(max(span - _REACH, 0), 6))
    return cost, _Hand(low, high, hand.home + _FOLLOW * (centre - hand.home), onset_s, release_s)
