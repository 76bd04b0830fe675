"""One part's `<measure>` elements. Each has its signatures, then its marks, and then its voices one after another."""

import math
from bisect import bisect_right
from collections import defaultdict
from collections.abc import Iterator, Sequence
from xml.etree.ElementTree import Element

from amt.formats.musicxml import elements
from amt.formats.musicxml.elements import VoiceWriter, add
from amt.music.score import TempoMark
from amt.notation.engraving.sheet import QUARTER, Measure, SheetPart, SheetStaff, StaffBar, ticks
from amt.notation.engraving.symbols import hidden_rests

_VOICES_OF_A_STAFF = 4


class PartWriter:
    def __init__(self, part: SheetPart, part_id: str, measures: Sequence[Measure], tempos: Sequence[TempoMark]) -> None:
        self._part = part
        self._measures = measures
        self._ends = [measure.end for measure in measures]
        self._marks: dict[int, list[tuple[int, Element]]] = defaultdict(list)
        self._gather_marks(tempos)
        ends = (symbol.end for staff in part.staves for bar in staff.bars for voice in bar for symbol in voice)
        mark_times = (time for marks in self._marks.values() for time, _ in marks)
        self._division = math.gcd(QUARTER, *ends, *mark_times, *(measure.beat for measure in measures))
        drum_part_id = None if part.drum_keys is None else part_id
        self._staves = [
            _StaffWriter(staff, number, self._division, drum_part_id) for number, staff in enumerate(part.staves, 1)
        ]

    def measures(self) -> Iterator[Element]:
        for index, measure in enumerate(self._measures):
            element = Element("measure", number=str(measure.number))
            if measure.origin < measure.start:
                element.set("implicit", "yes")
            if len(attributes := self._attributes(index)):
                element.append(attributes)
            cursor = _Cursor(element, measure.start, self._division)
            marks = sorted(self._marks.pop(index, ()), key=lambda mark: mark[0])
            for time, mark in marks:
                cursor.move_to(time)
                element.append(mark)
            for staff in self._staves:
                staff.write(cursor, index, measure)
            pedal_times = [time for time, mark in marks if mark.find("*/pedal") is not None]
            self._staves[-1].write_anchors(cursor, index, measure, pedal_times)
            if style := self._bar_line(index):
                add(add(element, "barline", location="right"), "bar-style", style)
            yield element

    def _gather_marks(self, tempos: Sequence[TempoMark]) -> None:
        for tempo in tempos:
            self._mark(ticks(tempo.start), elements.tempo(tempo))
        for dynamic in self._part.dynamics:
            self._mark(ticks(dynamic.start), elements.dynamic(dynamic.mark, "above" if self._part.is_sung else "below"))
        for press in self._part.pedals:  # never as a `change`, which verovio does not draw
            self._mark(ticks(press.start), elements.pedal("start", len(self._part.staves)))
            self._mark(ticks(press.end), elements.pedal("stop", len(self._part.staves)), closes=True)

    def _mark(self, time: int, mark: Element, closes: bool = False) -> None:
        """What closes on a bar line belongs to the bar before it."""
        self._marks[bisect_right(self._ends, time - closes)].append((time, mark))

    def _attributes(self, index: int) -> Element:
        """All of them in the first bar, and later those that change."""
        attributes = Element("attributes")
        measure = self._measures[index]
        is_first = index == 0
        if is_first:
            add(attributes, "divisions", QUARTER // self._division)
        if is_first or measure.bar.sharps != self._measures[index - 1].bar.sharps:
            key = add(attributes, "key")
            add(key, "fifths", self._part.sharps[index])
            add(key, "mode", "minor" if measure.bar.minor else "major")
        if is_first or measure.bar.metre != self._measures[index - 1].bar.metre:
            time = add(attributes, "time")
            add(time, "beats", measure.bar.metre[0])
            add(time, "beat-type", measure.bar.metre[1])
        if is_first and len(self._part.staves) > 1:
            add(attributes, "staves", len(self._part.staves))
        for number, staff in enumerate(self._part.staves if is_first else (), 1):
            elements.add_clef(attributes, staff.clefs[measure.start], number)
        if is_first and self._part.transposition.semitones:
            self._transpose(add(attributes, "transpose"))
        return attributes

    def _transpose(self, transpose: Element) -> None:
        steps, semitones = self._part.transposition
        octaves = int(semitones / 12)
        add(transpose, "diatonic", steps - 7 * octaves)
        add(transpose, "chromatic", semitones - 12 * octaves)
        if octaves:
            add(transpose, "octave-change", octaves)

    def _bar_line(self, index: int) -> str:
        if index + 1 == len(self._measures):
            return "light-heavy"
        return "light-light" if self._measures[index].bar.sharps != self._measures[index + 1].bar.sharps else ""


class _Cursor:
    """The time that a measure's elements have reached."""

    def __init__(self, element: Element, time: int, division: int) -> None:
        self.element = element
        self.time = time
        self._division = division

    def move_to(self, time: int) -> None:
        if time != self.time:
            move = add(self.element, "forward" if time > self.time else "backup")
            add(move, "duration", abs(time - self.time) // self._division)
        self.time = time


class _StaffWriter:
    def __init__(self, staff: SheetStaff, number: int, division: int, drum_part_id: str | None) -> None:
        self._staff = staff
        self._number = number
        self._line_starts = {line.start: line.octaves for line in staff.octave_lines}
        self._line_ends = {line.end: line.octaves for line in staff.octave_lines}
        first_voice = _VOICES_OF_A_STAFF * (number - 1) + 1
        self._voices = [
            VoiceWriter(first_voice + voice, number, division, drum_part_id) for voice in range(_VOICES_OF_A_STAFF)
        ]

    def write(self, cursor: _Cursor, index: int, measure: Measure) -> None:
        bar = self._staff.bars[index]
        order = self._order(bar, measure)
        for voice in order:
            cursor.move_to(measure.start)
            for symbol in bar[voice]:
                if not symbol.is_hidden and (octaves := self._line_starts.pop(symbol.start, 0)):
                    cursor.element.append(elements.octave_shift(octaves, self._number, stops=False))
                self._voices[voice].write(cursor.element, symbol)
                if voice == order[-1] and (octaves := self._line_ends.get(symbol.end, 0)):
                    cursor.element.append(elements.octave_shift(octaves, self._number, stops=True))
                if voice == order[0] and (clef := self._staff.clefs.get(symbol.end)):
                    elements.add_clef(add(cursor.element, "attributes"), clef, self._number)
            cursor.time = measure.end

    def write_anchors(self, cursor: _Cursor, index: int, measure: Measure, times: Sequence[int]) -> None:
        """MuseScore loses a pedal mark where nothing starts on its staff, so a spare voice has hidden rests there."""
        bar = self._staff.bars[index]
        edges = {measure.end, *(symbol.start for voice in bar for symbol in voice)}
        if loose := [time for time in times if time not in edges]:
            cursor.move_to(measure.start)
            for rest in hidden_rests(loose, measure):
                self._voices[-1].write(cursor.element, rest)
            cursor.time = measure.end

    def _order(self, bar: StaffBar, measure: Measure) -> list[int]:
        """Of the voices that are there. Verovio draws an octave line as far as the note that it read last."""
        voices = [voice for voice, symbols in enumerate(bar) if symbols]
        if measure.end in self._line_ends:
            voices.sort(key=lambda voice: (not bar[voice][-1].is_hidden, bar[voice][-1].start))
        return voices
