"""Which stretches of a bar are tuplets, given the cuts: the ticks at which a voice's notes and rests start and end."""

import math
from collections.abc import Sequence

from amt.notation.engraving.sheet import QUARTER, Tuplet

SHORTEST = QUARTER // 64
_NORMAL = {3: 2, 5: 4, 6: 4, 7: 4}
_NORMAL_OF_DOTTED = {2: 3, 4: 3, 5: 3, 7: 6}


def is_plain(length: int) -> bool:
    """Whether it is a quarter, halved or doubled any number of times."""
    count, rest = divmod(length, SHORTEST)
    return not rest and count.bit_count() == 1


def tuplets_in(cuts: Sequence[int], beats: int, beat: int) -> list[Tuplet]:
    found: list[Tuplet] = []
    for start in range(0, beats * beat, beat):
        if found and found[-1].end > start:
            continue
        starts_pair = beats % 2 == 0 and start % (2 * beat) == 0 and is_plain(beat)
        thirds_of_pair = [start + third * 2 * beat // 3 for third in range(4)]
        if starts_pair and [cut for cut in cuts if start <= cut <= start + 2 * beat] == thirds_of_pair:
            found.append(Tuplet(start, start + 2 * beat, 3, 2))
        elif (in_beat := _within(start, beat, cuts)) is not None:
            found += in_beat
        else:
            raise ValueError(f"no division of a beat of {beat} ticks has the cuts {cuts}")
    return found


def _within(start: int, length: int, cuts: Sequence[int]) -> list[Tuplet] | None:
    """None if the span cannot be written. Short tuplets are preferred, where no tie has to enter or leave them."""
    inside = [cut - start for cut in cuts if start < cut < start + length]
    if not inside:
        return []
    if length <= SHORTEST:
        return None
    whole = _tuplet(start, length, inside) if start >= cuts[0] else None
    part = length // (2 if is_plain(length) else 3)
    shorter: list[Tuplet] = []
    for part_start in range(start, start + length, part):
        in_part = _within(part_start, part, cuts)
        if in_part is None:
            return [whole] if whole else None
        shorter += in_part
    if whole is None:
        return shorter
    is_untied = all(tuplet.start in cuts and tuplet.end in cuts for tuplet in shorter)
    is_sextuplet = whole.actual == 6 and len(shorter) == 2
    return shorter if shorter and is_untied and not is_sextuplet else [whole]


def _tuplet(start: int, length: int, inside: Sequence[int]) -> Tuplet | None:
    """The one over the whole span that has these cuts, if there is one."""
    parts = length // math.gcd(length, *inside)
    actual = parts // (parts & -parts)
    if parts == 6 and length // 2 in inside:
        actual = 6
    elif actual == 1:
        actual = min(parts, 4)
    normal = (_NORMAL if is_plain(length) else _NORMAL_OF_DOTTED).get(actual)
    if normal is None or length * actual < SHORTEST * parts * normal:
        return None
    return Tuplet(start, start + length, actual, normal)
