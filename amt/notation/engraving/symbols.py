"""A staff's chords as the symbols of each bar: tied notes, rests, stems and beams."""

from collections import deque
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from itertools import pairwise
from typing import NamedTuple

from amt.music.score import Chord, Staff, Voice
from amt.notation.engraving.beams import add_beams
from amt.notation.engraving.sheet import Head, Measure, StaffBar, Symbol, Value, ticks
from amt.notation.engraving.values import values_between


class _Sound(NamedTuple):
    start: int
    end: int
    chord: Chord
    heads: tuple[Head, ...]


def bars_of(staff: Staff, measures: Sequence[Measure], is_drums: bool) -> list[StaffBar]:
    voices = [_bars_of_voice(voice, measures, is_drums) for voice in staff.voices]
    bars = [list(bar) for bar in zip(*voices, strict=True)]
    for bar, measure in zip(bars, measures, strict=True):
        _tell_apart(bar, measure, is_drums)
    return bars


def _bars_of_voice(voice: Voice, measures: Sequence[Measure], is_drums: bool) -> Iterator[list[Symbol]]:
    waiting = deque(_Sound(ticks(one.start), ticks(one.end), one, tuple(map(Head, one.pitches))) for one in voice)
    for measure in measures:
        sounds = []
        while waiting and waiting[0].start < measure.end:
            sounds.append(waiting.popleft())
        if sounds and sounds[-1].end > measure.end and not is_drums:
            waiting.appendleft(sounds[-1])
        symbols = _symbols(sounds, measure) if sounds else []
        if is_drums:
            symbols = [_untied(symbol) for symbol in symbols]
        add_beams(symbols, measure)
        yield symbols


def _untied(symbol: Symbol) -> Symbol:
    """A drum's note has only its first value, and rests after that."""
    return Symbol(symbol.start, symbol.end, symbol.value) if symbol.tied_back else replace(symbol, tied_on=False)


def hidden_rests(times: Iterable[int], measure: Measure) -> list[Symbol]:
    """A bar of them, parted at these times. In a beat only the last counts, as two may share no division."""
    by_beat = {(time - measure.origin) // measure.beat: time for time in times}
    rests = _symbols([], measure, by_beat.values())
    for rest in rests:
        rest.is_hidden = True
    return rests


def _symbols(sounds: Sequence[_Sound], measure: Measure, parted_at: Iterable[int] = ()) -> list[Symbol]:
    """With rests in the gaps."""
    by_start = {max(sound.start, measure.start): sound for sound in sounds}
    ends = (min(sound.end, measure.end) for sound in sounds)
    times = sorted({measure.start, *by_start, *ends, *parted_at, measure.end})
    origin = measure.origin
    cuts = tuple(time - origin for time in times)
    rests = tuple(start not in by_start for start, _ in pairwise(times))
    symbols = []
    for start, values in zip(times, values_between(cuts, rests, measure.beats, measure.beat), strict=False):
        for value in values:
            symbol = Symbol(origin + value.start, origin + value.end, value)
            if sound := by_start.get(start):
                symbol.chord = sound.chord
                symbol.heads = sound.heads
                symbol.tied_back = symbol.start > sound.start
                symbol.tied_on = symbol.end < sound.end
                symbol.graces = () if symbol.tied_back else tuple(map(Head, sound.chord.graces))
            symbols.append(symbol)
    return symbols


def _tell_apart(bar: StaffBar, measure: Measure, is_drums: bool) -> None:
    """Two voices have opposite stems, and the lower shows only the rests that place its notes within a beat."""
    upper, *lower = bar
    if is_drums or (upper and any(lower)):
        for voice, symbols in enumerate(bar):
            for symbol in symbols:
                symbol.stem = "down" if voice else "up"
    if not upper:
        upper += _silence(measure)
        for rest in upper:
            rest.is_hidden = any(lower)
    elif any(lower):
        for symbols in lower:
            last_notes = {one.value.start // measure.beat: one.start for one in symbols if one.heads}
            for rest in (one for one in symbols if not one.heads and not one.value.tuplet):
                rest.is_hidden = rest.start > last_notes.get(rest.value.start // measure.beat, -1)


def _silence(measure: Measure) -> list[Symbol]:
    if measure.origin < measure.start:
        return _symbols([], measure)
    return [Symbol(measure.start, measure.end, Value(0, measure.end - measure.start, 0))]
