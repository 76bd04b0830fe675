"""Beams show the beats. They pass over short rests, and leave a tuplet only if all its notes are beamed."""

from bisect import bisect_right
from collections.abc import Collection, Iterator, Sequence
from itertools import accumulate, groupby

from amt.notation.engraving.sheet import EIGHTH, QUARTER, Measure, Symbol, Tuplet, Value
from amt.notation.engraving.values import groups_of


def add_beams(symbols: Sequence[Symbol], measure: Measure) -> None:
    """To one voice's bar. A tuplet gets a bracket where no beam shows its extent."""
    edges = list(_edges(symbols, measure))
    for symbol in symbols:
        symbol.has_bracket = symbol.value.tuplet is not None
    apart = {symbol.value.tuplet for symbol in symbols if not symbol.heads or symbol.value.plain >= QUARTER}
    for (_, is_short), group in groupby(symbols, lambda symbol: _group(symbol.value, edges, apart)):
        notes = [symbol for symbol in group if symbol.heads]
        if is_short and len(notes) > 1:
            _join(notes)


def _edges(symbols: Sequence[Symbol], measure: Measure) -> Iterator[int]:
    """Where groups start: on each beat, unless a wider group is easier to read."""
    groups = groups_of(measure.beats) if measure.beats > 3 else (measure.beats,)
    for first, count in zip(accumulate(groups, initial=0), groups, strict=False):
        start = first * measure.beat
        end = start + count * measure.beat
        if measure.beat < QUARTER or (measure.beat == QUARTER and _are_eighths(symbols, start, end)):
            yield start
        else:
            for beat in range(start, end, measure.beat):
                yield beat
                if measure.beat == 2 * QUARTER and not _are_eighths(symbols, beat, beat + measure.beat):
                    yield beat + QUARTER


def _are_eighths(symbols: Sequence[Symbol], start: int, end: int) -> bool:
    inside = [symbol for symbol in symbols if start <= symbol.value.start < end]
    return len(inside) * EIGHTH == end - start and all(one.heads and one.end - one.start == EIGHTH for one in inside)


def _group(value: Value, edges: Sequence[int], apart: Collection[Tuplet | None]) -> tuple[object, bool]:
    """What is the same for the symbols of one beam, and whether they have flags."""
    is_short = value.plain < QUARTER
    if value.tuplet and value.tuplet in apart:
        return value.tuplet, is_short
    return bisect_right(edges, (value.tuplet or value).start), is_short


def _join(notes: Sequence[Symbol]) -> None:
    counts = [0, *((EIGHTH // note.value.plain).bit_length() for note in notes), 0]
    for note, before, count, after in zip(notes, counts, counts[1:], counts[2:], strict=False):
        is_on_the_beat = note.value.start % (2 * note.value.plain) == 0
        hook = "forward hook" if not before or (after and is_on_the_beat) else "backward hook"
        words = {(False, True): "begin", (True, True): "continue", (True, False): "end", (False, False): hook}
        note.beams = tuple(words[before > level, after > level] for level in range(count))
    tuplet = notes[0].value.tuplet
    if tuplet and (notes[0].value.start, notes[-1].value.end) == (tuplet.start, tuplet.end):
        notes[0].has_bracket = False
