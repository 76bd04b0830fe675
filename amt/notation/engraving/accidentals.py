"""Which notes show an accidental: those that need one, and as a reminder those whose letter was just otherwise."""

from collections.abc import Iterator, Sequence
from itertools import groupby

from amt.notation.engraving.sheet import Head, SheetStaff, StaffBar

_ORDER_OF_SHARPS = (3, 0, 4, 1, 5, 2, 6)  # F, C, G and so on, as letters from C


def add_accidentals(staff: SheetStaff, sharps: Sequence[int]) -> None:
    """`sharps` has each bar's key signature. An accidental does not outlast its clef or octave line."""
    changes = sorted(staff.clefs.keys() | {time for line in staff.octave_lines for time in (line.start, line.end)})
    changes.reverse()
    by_letter: dict[int, int] = {}
    for bar, signature in zip(staff.bars, sharps, strict=True):
        in_key = {letter: (signature + 6 - place) // 7 for place, letter in enumerate(_ORDER_OF_SHARPS)}
        bar_before = by_letter
        tied_over = (head for voice in bar if voice and voice[0].tied_back for head in voice[0].heads)
        by_letter = {head.step % 7: head.alter for head in tied_over}
        by_step: dict[int, int | None] = {}
        for time, heads in _struck_together(bar):
            while changes and changes[-1] <= time:
                changes.pop()
                by_step.clear()
            struck: dict[int, int | None] = {}
            for head in heads:
                struck[head.step] = head.alter if struck.get(head.step, head.alter) == head.alter else None
            for head in heads:
                letter = head.step % 7
                expected = by_step.get(head.step, in_key[letter])
                remembered = by_letter.get(letter, bar_before.get(letter, expected))
                head.has_accidental = not head.alter == expected == remembered == struck[head.step]
            by_step |= struck
            by_letter |= {head.step % 7: head.alter for head in heads}


def _struck_together(bar: StaffBar) -> Iterator[tuple[int, list[Head]]]:
    struck = sorted((one for voice in bar for one in voice if not one.tied_back), key=lambda symbol: symbol.start)
    for time, group in groupby(struck, lambda symbol: symbol.start):
        symbols = list(group)
        for symbol in symbols:
            for grace in symbol.graces:
                yield time, [grace]
        yield time, [head for symbol in symbols for head in symbol.heads]
