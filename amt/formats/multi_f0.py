"""MIREX Multi-F0: on each line a time, then the frequencies that sound, in Hz.

Pitch trackers' tables are read too: a header may name the time's unit, and columns that hold no frequency.
"""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from functools import lru_cache
from itertools import chain, repeat
from typing import BinaryIO

import numpy as np

from amt.errors import AmtError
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
from amt.formats.text.header import layout_of, over_columns
from amt.music.grid import MIREX_FRAME_S, MultiF0, frame_times, spans
from amt.music.performance import Performance
from amt.music.pitch import hz_to_midi, midi_to_hz

_BLOCK_FRAMES = 10_000
_MAX_FRAMES = round(MAX_S / MIREX_FRAME_S)
_LONGEST_STEP_S = 2.0
_FREQUENCY = re.compile(r"f0|freq|hz|pitch", re.I)
_NO_FREQUENCY = re.compile(r"conf|prob|salien|periodicity|voic(ed|ing)|ampl|strength|energy|rms|loud|midi|index", re.I)
_VOICED = re.compile(r"(is.?)?voiced(.?flag)?", re.I)
_SILENT = ("", "nan")
_UNVOICED = ("false", "no", "0", "0.0", "0,0")
_remembered_number = lru_cache(4096)(number)  # a transcription has few different frequencies


@dataclass(frozen=True)
class _Columns:
    time: int = 0
    time_unit: str | None = None
    ignored: frozenset[int] = frozenset()
    """The others that hold no frequency, such as a confidence."""
    voiced: int | None = None
    """One that says whether a frame sounds at all."""


@dataclass(frozen=True)
class _Listed:
    """A file's rows as they are written. Each has a line, a time and a count of values in `hz`."""

    lines: list[int]
    times: list[str]
    counts: list[int]
    hz: list[float]


def read_multi_f0(source: Source) -> Performance:
    """Frames that the file leaves out are silent, and so are frequencies of zero or below."""
    columns, rows = _find_columns(read_rows(source.data))
    listed = _list_rows(rows, columns)
    listed_s, row_frame = np.unique(_times_s(listed, columns.time_unit, source.time_unit), return_inverse=True)
    row, pitch = _pitches(listed)
    times_s, position = _fill_gaps(listed_s)
    frames = MultiF0.from_pairs(times_s, position[row_frame[row]], pitch)
    return Performance(frames.to_notes().clip(np.inf), frames=frames)


def _find_columns(rows: Iterator[Row]) -> tuple[_Columns, Iterator[Row]]:
    """What any header says, and the rows from the first frame on."""
    header = None
    title_line = None
    for line, cells in rows:
        filled = list(filter(None, cells))
        numbers = sum(number(cell) is not None for cell in filled)
        mistyped_frame = numbers > 0 and (header or numbers == len(filled) - 1 > 1) and not COMMENT.match(filled[0])
        if number(filled[0]) is not None or mistyped_frame:
            columns = (
                _headed_columns(over_columns(header, cells), cells) if header else _Columns(cells.index(filled[0]))
            )
            return columns, chain([(line, cells)], rows)
        if not numbers and "onset" in layout_of(cells).columns:
            header = cells
        title_line = title_line or line
    if title_line and not header:
        raise LineError(f"line {title_line}: expected rows of a time and frequencies")
    return _Columns(), rows


def _headed_columns(headings: list[str], first_row: list[str]) -> _Columns:
    """Any column after the time holds Hz, as `soprano` would, unless its heading or a word in it says otherwise."""
    layout = layout_of(headings)
    time = layout.columns["onset"]
    ignored = set()
    for index, (heading, cell) in enumerate(zip(headings, chain(first_row, repeat("")), strict=False)):
        is_text = cell.lower() not in _SILENT and number(cell) is None
        if _NO_FREQUENCY.search(heading) or (not _FREQUENCY.search(heading) and (index <= time or is_text)):
            ignored.add(index)
    if len(ignored) == len(headings) >= len(first_row) > 1:
        raise AmtError("its header names no column of frequencies, and Multi-F0 holds Hz")
    voiced = next((index for index, heading in enumerate(headings) if _VOICED.fullmatch(heading)), None)
    return _Columns(time, layout.units.get("onset"), frozenset(ignored), voiced)


def _list_rows(rows: Iterator[Row], columns: _Columns) -> _Listed:
    listed = _Listed([], [], [], [])
    previous = None
    sounding: list[float] = []
    for line, cells in rows:
        if COMMENT.match(cells[0]):
            continue
        if (rest := cells[: columns.time] + cells[columns.time + 1 :]) != previous:  # most frames repeat the one before
            previous = rest
            sounding = _frequencies(line, cells, columns)
        listed.lines.append(line)
        listed.times.append(cells[columns.time] if columns.time < len(cells) else "")
        listed.counts.append(len(sounding))
        listed.hz.extend(sounding)
    return listed


def _frequencies(line: int, cells: list[str], columns: _Columns) -> list[float]:
    values = []
    for index, cell in enumerate(cells):
        if index == columns.voiced and cell.lower() in _UNVOICED:
            return []
        if index == columns.time or index in columns.ignored or cell.lower() in _SILENT:
            continue
        if (hz := _remembered_number(cell)) is None:
            raise LineError(f"line {line}: {cell[:40]!r} is not a number")
        if hz > 0:
            values.append(hz)
    return values


def _times_s(listed: _Listed, declared: str | None, setting: str | None) -> np.ndarray:
    rate = units.per_second(declared, setting)
    cells = listed.times
    if rate and units.has_thousands_separators(cells, rate):
        cells = [re.sub(r"\D", "", cell) for cell in cells]
    times_s = np.array(list(map(number, cells)), dtype=float) / (rate or 1.0)
    if (wrong := np.isnan(times_s)).any():
        row = wrong.argmax()
        raise LineError(f"line {listed.lines[row]}: the time {cells[row][:40]!r} is not a number")
    steps_s = np.diff(np.unique(times_s))
    if rate is None and len(steps_s) and steps_s.min() >= _LONGEST_STEP_S:
        raise units.unsettled_times()
    if (wrong := (times_s < -1) | (times_s > MAX_S)).any():
        line = listed.lines[wrong.argmax()]
        raise LineError(f"line {line}: the time {times_s[wrong][0]:g} s is negative or over {MAX_HOURS} hours")
    return times_s


def _pitches(listed: _Listed) -> tuple[np.ndarray, np.ndarray]:
    """Pairs of row and pitch."""
    hz = np.array(listed.hz)
    row = np.repeat(np.arange(len(listed.counts)), listed.counts)
    last_in_row = np.diff(row, append=len(listed.counts)) > 0
    confidence = last_in_row & (hz <= 1)
    if confidence.sum() > last_in_row.sum() / 2:  # a last column from 0 to 1, without a heading
        hz = hz[~confidence]
        row = row[~confidence]
    if len(hz) and hz.max() <= 127 and not (hz % 1).any() and len(np.unique(hz)) > 2:
        raise AmtError("the pitches look like MIDI numbers, but Multi-F0 holds Hz")
    pitch = hz_to_midi(hz)
    if (wrong := outside_midi(pitch)).any():
        line = listed.lines[row[wrong][0]]
        raise LineError(f"line {line}: {hz[wrong][0]:g} Hz is outside MIDI 0 to 127; after the time come only Hz")
    return row, pitch


def _fill_gaps(listed_s: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """All frame times, and where the listed ones lie among them."""
    if len(listed_s) < 2:
        return listed_s, np.arange(len(listed_s))
    gaps_s = np.diff(listed_s)
    step_s = np.quantile(gaps_s, 0.5, method="lower")
    steps = np.where(gaps_s > 1.75 * step_s, np.rint(gaps_s / step_s), 1)
    if steps.sum() > _MAX_FRAMES:
        raise AmtError(f"spans more than the limit of {_MAX_FRAMES:,} frames")
    steps = steps.astype(int)
    gap, step = spans(np.zeros_like(steps), steps)
    times_s = np.append(listed_s[gap] + step * (gaps_s / steps)[gap], listed_s[-1])
    return times_s, np.append(0, np.cumsum(steps))


def write_multi_f0(performance: Performance, file: BinaryIO, options: WriteOptions) -> None:
    check_times(performance)
    file.writelines(text.encode() for text in format_multi_f0(performance))


def format_multi_f0(performance: Performance) -> Iterator[str]:
    """A line each 10 ms to the end of the audio, in blocks of text."""
    for block in _blocks(performance):
        pitches, which = np.unique(block.pitch, return_inverse=True)
        cells = [f"\t{hz:.2f}" for hz in midi_to_hz(pitches, performance.tuning_hz).tolist()]
        lines = [f"{time_s:.2f}" for time_s in block.times_s.tolist()]
        for frame, index in zip(block.frame.tolist(), which.tolist(), strict=True):
            lines[frame] += cells[index]
        yield "\n".join(lines) + "\n"


def _blocks(performance: Performance) -> Iterator[MultiF0]:
    """From the best that is known: frames as they were read, else a transcription's activity, else the notes."""
    notes = performance.notes if performance.activity is None else performance.activity
    check_pitches(notes)
    notes = performance.as_heard(notes)
    frames = performance.frames
    last_frame_s = frames.times_s.max(initial=-1.0) if frames else -1.0
    times_s = frame_times(max(performance.end_s, last_frame_s + MIREX_FRAME_S / 2))
    for start in range(0, len(times_s), _BLOCK_FRAMES):
        block_s = times_s[start : start + _BLOCK_FRAMES]
        yield frames.at(block_s) if frames else MultiF0.from_notes(notes, block_s)


FORMATS = [Format("f0", ".f0.txt", read_multi_f0, write_multi_f0, label_rank=90)]
