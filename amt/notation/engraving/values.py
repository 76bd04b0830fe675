"""The note values in which a length is written, so that the reader can see the beats.

A bar is divided into groups of beats, those into beats, and so on down. A note may cover whole parts of one such span.
It may also lie across two plain parts, on their halves, which gives the usual dotted notes and syncopations. Any other
note is cut where the parts meet, and tied. Rests are never syncopated. A tuplet is read as a small bar of its own.
"""

from collections.abc import Iterator, Sequence
from functools import lru_cache
from itertools import accumulate, pairwise

from amt.notation.engraving.sheet import EIGHTH, QUARTER, Tuplet, Value
from amt.notation.engraving.tuplets import is_plain, tuplets_in

_BREVE = 8 * QUARTER


def groups_of(beats: int) -> tuple[int, ...]:
    """How a bar's beats belong together."""
    if beats <= 3:
        return (1,) * beats
    if beats == 5:
        return (3, 2)
    if beats % 3 == 0:
        return (3,) * (beats // 3)
    return (2,) * (beats // 2 - 1) + (2 + beats % 2,)


@lru_cache(maxsize=4096)
def values_between(cuts: tuple[int, ...], rests: tuple[bool, ...], beats: int, beat: int) -> list[list[Value]]:
    """For each note or rest of a bar, which lies between two neighbouring cuts."""
    tuplets = tuplets_in(cuts, beats, beat)
    return [
        list(_values(start, end, is_rest, tuplets, beats, beat))
        for (start, end), is_rest in zip(pairwise(cuts), rests, strict=True)
    ]


def _values(start: int, end: int, is_rest: bool, tuplets: Sequence[Tuplet], beats: int, beat: int) -> Iterator[Value]:
    while start < end:
        tuplet = next((tuplet for tuplet in tuplets if tuplet.end > start), None)
        if tuplet and tuplet.start <= start:
            first, last = (
                (cut - tuplet.start) * tuplet.actual // tuplet.normal for cut in (start, min(end, tuplet.end))
            )
            lengths = _lengths(first, last, is_rest, tuplet.actual * tuplet.unit, tuplet.unit)
        else:
            lengths = _lengths(start, min(end, tuplet.start) if tuplet else end, is_rest, beats * beat, beat)
            tuplet = None
        for written in lengths:
            length = written * tuplet.normal // tuplet.actual if tuplet else written
            dotted = not is_plain(written)
            yield Value(start, start + length, written * 2 // 3 if dotted else written, dotted, tuplet)
            start += length


def _lengths(start: int, end: int, is_rest: bool, span: int, beat: int) -> Iterator[int]:
    """Of the values for a stretch of a span."""
    edges = _edges(span, beat)
    reads_well = _is_one_rest if is_rest else _is_one_note
    if reads_well(start, end, edges):
        yield end - start
        return
    for left, right in pairwise(edges):
        if not left <= start < min(right, end):
            continue
        stops = [end, *(edge for edge in reversed(edges) if start < edge < end)] if start == left else []
        if stop := next((stop for stop in stops if reads_well(start, stop, edges)), 0):
            yield stop - start
        else:
            stop = min(right, end)
            yield from _lengths(start - left, stop - left, is_rest, right - left, beat)
        start = stop


def _edges(span: int, beat: int) -> list[int]:
    """Where the parts of a span start and end."""
    if span > beat:
        return [beat * count for count in accumulate(groups_of(span // beat), initial=0)]
    return list(range(0, span + 1, span // (2 if is_plain(span) else 3)))


def _is_value(length: int) -> bool:
    return length <= 3 * _BREVE // 2 and (is_plain(length) or (length % 3 == 0 and is_plain(length // 3)))


def _is_one_note(start: int, end: int, edges: Sequence[int]) -> bool:
    if not _is_value(end - start):
        return False
    if start in edges and end in edges:
        return True
    part = edges[1]
    if not is_plain(part) or edges[-1] != part * (len(edges) - 1) or 2 * start % part or 2 * end % part:
        return False
    looks_compound = len(edges) == 4 and (2 * start, end) == (edges[-1], edges[-1])
    return end <= (start // part + 2) * part and not looks_compound


def _is_one_rest(start: int, end: int, edges: Sequence[int]) -> bool:
    span = edges[-1]
    if start or not _is_value(end):
        return False
    return end == span or (span <= 3 * EIGHTH and (end in edges or (is_plain(span) and 4 * end == 3 * span)))
