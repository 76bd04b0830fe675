"""A sheet as partwise MusicXML 4.0, which is written a bar at a time."""

from collections.abc import Collection, Sequence
from itertools import groupby
from typing import BinaryIO
from xml.etree.ElementTree import Element, tostring

from amt.files.naming import one_line
from amt.formats.musicxml.elements import add, drum_id
from amt.formats.musicxml.measures import PartWriter
from amt.notation.engraving.drums import drum_name
from amt.notation.engraving.sheet import Sheet, SheetPart

_START = b"""<?xml version="1.0" encoding="UTF-8"?>
<!DOCTYPE score-partwise PUBLIC "-//Recordare//DTD MusicXML 4.0 Partwise//EN"
  "http://www.musicxml.org/dtds/partwise.dtd">
<score-partwise version="4.0">
"""
_DRUM_CHANNEL = 10
_OTHER_CHANNELS = [channel for channel in range(1, 17) if channel != _DRUM_CHANNEL]


def write_sheet(sheet: Sheet, file: BinaryIO, system_starts: Collection[int] = ()) -> None:
    """`system_starts` are bars, counted from 0, that must begin a new system."""
    file.write(_START)
    if title := one_line(sheet.title):
        work = Element("work")
        add(work, "work-title", title)
        _write(work, file)
    _write(_identification(), file)
    _write(_part_list(sheet.parts), file)
    for index, part in enumerate(sheet.parts):
        file.write(f'<part id="{_part_id(index)}">\n'.encode())
        writer = PartWriter(part, _part_id(index), sheet.measures, () if index else sheet.tempos)
        for bar, measure in enumerate(writer.measures()):
            if bar in system_starts:
                measure.insert(0, Element("print", {"new-system": "yes"}))
            _write(measure, file)
        file.write(b"</part>\n")
    file.write(b"</score-partwise>\n")


def _write(element: Element, file: BinaryIO) -> None:
    """Each child on a line of its own."""
    element.text = element.tail = "\n"
    for child in element:
        child.tail = "\n"
    file.write(tostring(element, encoding="unicode").encode())


def _part_id(index: int) -> str:
    return f"P{index + 1}"


def _identification() -> Element:
    identification = Element("identification")
    encoding = add(identification, "encoding")
    add(encoding, "software", "amt")
    for element in ("accidental", "beam"):
        add(encoding, "supports", element=element, type="yes")
    return identification


def _part_list(parts: Sequence[SheetPart]) -> Element:
    part_list = Element("part-list")
    for section, members in groupby(enumerate(parts), lambda numbered: numbered[1].section):
        entries = [_entry(part, index, is_alone=len(parts) == 1) for index, part in members]
        has_bracket = section and len(entries) > 1
        if has_bracket:
            group = add(part_list, "part-group", type="start", number="1")
            add(group, "group-symbol", "bracket")
            add(group, "group-barline", "no" if section == "voices" else "yes")
        part_list.extend(entries)
        if has_bracket:
            add(part_list, "part-group", type="stop", number="1")
    return part_list


def _entry(part: SheetPart, index: int, is_alone: bool) -> Element:
    part_id = _part_id(index)
    entry = Element("score-part", id=part_id)
    add(entry, "part-name", one_line(part.name))
    if not is_alone:
        add(entry, "part-abbreviation", one_line(part.short_name))
    if part.drum_keys is None:
        add(add(entry, "score-instrument", id=f"{part_id}-1"), "instrument-name", one_line(part.name))
        sound = add(entry, "midi-instrument", id=f"{part_id}-1")
        add(sound, "midi-channel", _OTHER_CHANNELS[index % len(_OTHER_CHANNELS)])
        if part.instrument:
            add(sound, "midi-program", part.instrument)
        return entry
    for key in part.drum_keys:
        add(add(entry, "score-instrument", id=drum_id(part_id, key)), "instrument-name", drum_name(key))
    for key in part.drum_keys:
        sound = add(entry, "midi-instrument", id=drum_id(part_id, key))
        add(sound, "midi-channel", _DRUM_CHANNEL)
        add(sound, "midi-unpitched", key + 1)
    return entry
