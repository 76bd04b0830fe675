"""Notes as rows of text: TSV, MIREX Note Tracking, MAPS, MusicNet, Audacity's labels and spreadsheets.

Without a header the columns are onset, offset, pitch, then optionally velocity, instrument and part. Reading has
three steps: find the rows of notes among titles and comments, read each column in its unit, and check the notes.
"""

import re
from collections.abc import Iterator
from typing import BinaryIO

import numpy as np

from amt.formats.base import (
    MAX_HOURS,
    MAX_S,
    Format,
    LineError,
    Source,
    WriteOptions,
    check_pitches,
    check_times,
    outside_midi,
)
from amt.formats.text import units
from amt.formats.text.cells import COMMENT, Row, number, read_rows
from amt.formats.text.header import Layout, layout_of, over_columns
from amt.formats.text.players import read_players
from amt.formats.text.table import TextTable, filled_columns
from amt.music.notes import Notes
from amt.music.performance import Performance
from amt.music.pitch import hz_to_midi, midi_to_hz, pitch_named

_USUAL_ROLES = ("onset", "offset", "pitch", "velocity", "instrument", "part")


def read_table(source: Source, roles: tuple[str, ...] = _USUAL_ROLES) -> Performance:
    """`roles` are those of the columns, in order, where there is no header."""
    table = _find_table(read_rows(source.data), roles)
    if not table.rows:
        return Performance()
    onset_s, offset_s = _times_s(table, source.time_unit)
    pitch = _pitches(table, source)
    usual_columns = "the columns are onset, offset, pitch unless a header says otherwise"
    all_too_low = np.full(len(pitch), np.median(pitch) < 12)
    table.refuse(offset_s < onset_s, f"the note ends before it starts; {usual_columns}")
    table.refuse(all_too_low, "the pitches are below any instrument's; check the columns and ", units.PITCH_UNIT)
    table.refuse(onset_s < -1, "the onset is negative")
    table.refuse(offset_s > MAX_S, f"the note ends after the limit of {MAX_HOURS} hours; check ", units.TIME_UNIT)
    table.refuse(outside_midi(pitch), "the pitch is outside MIDI 0 to 127; check ", units.PITCH_UNIT, " (midi or hz)")
    players = read_players(table, source.players)
    notes = Notes.from_columns(onset_s, offset_s, pitch, _velocities(table), **players.columns)
    return Performance(notes.clip(np.inf), parts=players.parts)


def _find_table(rows: Iterator[Row], roles: tuple[str, ...]) -> TextTable:
    header: Row | None = None
    title_line = None
    note_rows: list[Row] = []
    for line, cells in rows:
        first = next(filter(None, cells))
        if first.startswith("\\"):  # Audacity's row of frequencies under a label
            continue
        if header and cells == header[1]:  # repeated by joining files
            continue
        if not note_rows and _is_header(line, cells):
            header = (line, cells)
        elif COMMENT.match(first):
            continue
        elif note_rows or _looks_like_a_note(cells) or (header and _has_a_number(cells)):
            note_rows.append((line, cells))
        else:
            title_line = title_line or line
    if header and note_rows:
        return TextTable(note_rows, layout_of(over_columns(header[1], note_rows[0][1])), has_header=True)
    if title_line and not header and not note_rows:
        raise LineError(f"line {title_line}: expected rows of onset, offset and pitch")
    filled = filled_columns(note_rows)
    if note_rows and len(filled) < 3:
        raise LineError(f"line {note_rows[0][0]}: expected onset, offset and pitch, found {len(filled)} columns")
    return TextTable(note_rows, Layout(dict(zip(roles, filled, strict=False))), has_header=False)


def _is_header(line: int, cells: list[str]) -> bool:
    roles = set(layout_of(cells).columns)
    if len(roles) < 2 or _has_a_number(cells):
        return False
    if not ({"onset", "pitch"} <= roles and {"offset", "duration"} & roles):
        raise LineError(f"line {line}: the header needs columns named onset, offset (or duration) and pitch")
    return True


def _has_a_number(cells: list[str]) -> bool:
    return any(number(cell) is not None for cell in cells)


def _looks_like_a_note(cells: list[str]) -> bool:
    """Rather than a title. A mistyped first note must count, so that it is refused and not passed over."""
    filled = list(filter(None, cells))
    values = sum(number(cell) is not None or pitch_named(cell) is not None for cell in filled)
    mostly_values = values >= 2 and 2 * values >= len(filled)
    short_and_timed = len(filled) in (2, 3) and number(filled[0]) is not None
    return mostly_values or short_and_timed


def _times_s(table: TextTable, time_unit: str | None) -> tuple[np.ndarray, np.ndarray]:
    """Onsets and offsets. A unit in the heading of one of the two columns serves for both."""
    end_role = "offset" if "offset" in table.layout.columns else "duration"
    declared = table.layout.units
    onset_rate = units.per_second(declared.get("onset") or declared.get(end_role), time_unit)
    end_rate = units.per_second(declared.get(end_role) or declared.get("onset"), time_unit)
    cells = {"onset": table.cells("onset"), end_role: table.cells(end_role)}
    rates = {"onset": onset_rate or 1.0, end_role: end_rate or 1.0}
    counted = [role for role in rates if rates[role] != 1]
    counts = [cell for role in counted for cell in cells[role]]
    if counted and units.has_thousands_separators(counts, rates[counted[0]]):
        cells |= {role: [re.sub(r"\D", "", cell) for cell in cells[role]] for role in counted}
    onset_s = table.numbers("onset", cells["onset"]) / rates["onset"]
    end_s = table.numbers(end_role, cells[end_role]) / rates[end_role]
    offset_s = end_s if end_role == "offset" else onset_s + end_s
    if onset_rate is None and not _could_be_seconds(onset_s, offset_s):
        raise units.unsettled_times()
    return onset_s, offset_s


def _could_be_seconds(onsets: np.ndarray, offsets: np.ndarray) -> bool:
    whole = not (onsets % 1).any() and not (offsets % 1).any()
    return bool(np.median(offsets - onsets) < (20 if whole else 60))


def _pitches(table: TextTable, source: Source) -> np.ndarray:
    """From MIDI numbers, Hz or names such as C#4."""
    cells = table.cells("pitch")
    by_name = {cell: str(pitch) for cell in set(cells) if (pitch := pitch_named(cell)) is not None}
    pitch = table.numbers("pitch", [by_name.get(cell, cell) for cell in cells])
    unnamed = np.array([cell not in by_name for cell in cells])
    unit = table.layout.units.get("pitch", source.pitch_unit)
    if unnamed.any() and units.pitches_are_hz(pitch[unnamed], unit, source.name):
        pitch[unnamed] = hz_to_midi(pitch[unnamed].clip(min=1e-9))
    return pitch


def _velocities(table: TextTable) -> np.ndarray:
    """From 0 to 127 or, where all are written as fractions of 1, from 0 to 1."""
    values = table.optional_numbers("velocity")
    outside = (values < 0) | (values > 127)
    if table.has_header:
        table.refuse(outside, "the velocity is outside 0 to 127")
    if outside.any() or not values.any():  # a column without a heading may be anything
        return np.zeros_like(values)
    if values.max() <= 1 and any("." in cell or "," in cell for cell in table.cells("velocity")):
        values = values * 127
    return np.where(values > 0, values.clip(min=1), 0)


def format_tsv(notes: Notes) -> str:
    """Onset, offset and MIDI pitch, then velocity, instrument and part, as far as any note has one."""
    velocity = np.where(notes.velocity > 0, notes.velocity.clip(min=1), 0)  # less would read as a share of 127
    columns = [notes.onset_s, notes.offset_s, notes.pitch, velocity.round(2), notes.instrument, notes.part]
    width = 6 if notes.part.any() else 5 if notes.instrument.any() else 4 if velocity.any() else 3
    line = "\t".join(["{:.4f}", "{:.4f}", "{:g}", "{:g}", "{:g}", "{:g}"][:width]) + "\n"
    return "".join(map(line.format, *(column.tolist() for column in columns[:width])))


def write_tsv(performance: Performance, file: BinaryIO, options: WriteOptions) -> None:
    check_times(performance)
    check_pitches(performance.notes)
    file.write(format_tsv(performance.notes).encode())


def write_note_tracking(performance: Performance, file: BinaryIO, options: WriteOptions) -> None:
    """MIREX Note Tracking: onset, offset and the Hz that are heard."""
    check_times(performance)
    check_pitches(performance.notes)
    notes = performance.as_heard(performance.notes_without_players)
    hz = midi_to_hz(notes.pitch, performance.tuning_hz)
    lines = map("{:.4f}\t{:.4f}\t{:.2f}\n".format, notes.onset_s.tolist(), notes.offset_s.tolist(), hz.tolist())
    file.write("".join(lines).encode())


FORMATS = [
    Format(
        "tsv",
        ".notes.tsv",
        read_table,
        write_tsv,
        other_suffixes=(".tsv",),
        label_suffixes=(".notes.tsv", ".notes.csv", ".tsv", ".csv"),
        label_rank=10,
    ),
    Format(
        "notes",
        ".notes.txt",
        read_table,
        write_note_tracking,
        other_suffixes=(".txt",),
        label_suffixes=(".notes.txt", ".txt"),
        label_rank=20,
    ),
]
