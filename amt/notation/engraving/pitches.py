"""Written pitches and key signatures. A note's name is its place on the line of fifths: F is -1, C is 0, F♯ is 6."""

from collections.abc import Iterator, Sequence

import numpy as np

from amt.notation.engraving.sheet import QUARTER, Head, Interval, Measure, SheetPart, Symbol
from amt.notation.engraving.spelling import alter_of, spell

_GRACE_QUARTERS = 0.01
_HIGHEST_OCTAVE = 9


def _fifths_in(semitones: int) -> int:
    return (7 * semitones + 5) % 12 - 5


def interval_of(semitones: int) -> Interval:
    fifths = _fifths_in(semitones)
    return Interval(4 * fifths + 7 * (semitones - 7 * fifths) // 12, semitones)


def written_sharps(sharps: int, semitones: int) -> int:
    """For an instrument that sounds so much higher than it is written. Seven sharps become five flats."""
    written = sharps - _fifths_in(semitones)
    return written if written == sharps or abs(written) <= 6 else _fifths_in(7 * written)


def add_pitches(parts: Sequence[SheetPart], measures: Sequence[Measure]) -> None:
    """All parts are spelled together, as they sound, and then each is moved into its own key, without double signs."""
    heads = []
    rows = []
    for part in parts:
        for staff in part.staves:
            for bar, measure, sharps in zip(staff.bars, measures, part.sharps, strict=True):
                about = (measure.bar.sharps, measure.bar.minor, sharps, part.transposition.semitones)
                for onset, head in (struck for voice in bar for struck in _struck(voice)):
                    heads.append(head)
                    rows.append((onset, head.key, *about))
    if not heads:
        return
    onsets, *columns = np.array(rows).T
    pitches, sharps, minor, written_key, semitones = np.array(columns, dtype=int)
    names = spell(onsets, pitches, sharps, minor) + written_key - sharps
    most_signs = np.where(written_key == sharps, 2, 1)
    names -= 12 * np.sign(names) * (abs(alter_of(names)) > most_signs)
    alters = alter_of(names)
    octaves = ((pitches - semitones - alters) // 12 - 1).clip(0, _HIGHEST_OCTAVE)
    for head, step, alter in zip(heads, (7 * octaves + 4 * names % 7).tolist(), alters.tolist(), strict=True):
        head.step = step
        head.alter = alter


def _struck(symbols: Sequence[Symbol]) -> Iterator[tuple[float, Head]]:
    """With their onsets in quarters."""
    for symbol in symbols:
        onset = symbol.start / QUARTER
        for place, head in enumerate(symbol.graces, -len(symbol.graces)):
            yield onset + place * _GRACE_QUARTERS, head
        if not symbol.tied_back:
            for head in symbol.heads:
                yield onset, head
