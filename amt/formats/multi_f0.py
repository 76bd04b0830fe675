"""MIREX Multi-F0: on each line a time, then the frequencies that sound, in Hz."""

from collections.abc import Iterator
from pathlib import Path

import numpy as np

from amt.audio import MAX_HOURS
from amt.errors import AmtError
from amt.formats.cells import number, read_rows
from amt.music.grid import MIREX_FRAME_S, MultiF0, frame_times, spans
from amt.music.notes import Notes
from amt.music.pitch import CONCERT_A_HZ, hz_to_midi, midi_to_hz

_BLOCK_FRAMES = 10_000
_MAX_FRAMES = round(MAX_HOURS * 3600 / MIREX_FRAME_S)


def read_multi_f0(path: Path) -> MultiF0:
    """Frames that the file leaves out are silent, and so are frequencies of zero or below."""
    times: list[float] = []
    counts: list[int] = []
    hz: list[float] = []
    sounding: list[float] = []
    title = last_cells = None
    for line, cells in read_rows(path):
        if (time_s := number(cells[0])) is None:
            cells = _filled(cells) or ["nan"]
            if cells[0].startswith("#") or (not times and number(cells[0]) is None):
                title = title or line
                continue
            time_s = _value(path, line, cells[0])
        if cells[1:] != last_cells:  # most frames repeat the one before
            last_cells = cells[1:]
            sounding = [value for cell in _filled(last_cells) if (value := _value(path, line, cell)) > 0]
        if not -1 <= time_s <= MAX_HOURS * 3600:
            raise AmtError(f"{path}, line {line}: the time {time_s:g} s is negative or over {MAX_HOURS} hours")
        times.append(time_s)
        counts.append(len(sounding))
        hz += sounding
    if title and not times:
        raise AmtError(f"{path}, line {title}: expected rows of a time and frequencies")
    heard = set(hz)
    if len(heard) > 2 and all(value <= 127 and value.is_integer() for value in heard):
        raise AmtError(f"{path}: the pitches look like MIDI numbers, but Multi-F0 holds Hz")
    listed_s, row_frame = np.unique(times, return_inverse=True)
    times_s, position = _fill_gaps(path, listed_s)
    return MultiF0.from_pairs(times_s, position[row_frame].repeat(counts), hz_to_midi(hz))


def _filled(cells: list[str]) -> list[str]:
    return [cell for cell in cells if cell and cell.lower() != "nan"]


def _value(path: Path, line: int, cell: str) -> float:
    if (value := number(cell)) is None:
        raise AmtError(f"{path}, line {line}: {cell[:40]!r} is not a number")
    return value


def _fill_gaps(path: Path, listed_s: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """All frame times, and where the listed ones lie among them."""
    if len(listed_s) < 2:
        return listed_s, np.arange(len(listed_s))
    gaps = np.diff(listed_s)
    step_s = np.quantile(gaps, 0.5, method="lower")
    counts = np.where(gaps > 1.75 * step_s, np.rint(gaps / step_s), 1)
    if counts.sum() > _MAX_FRAMES:
        raise AmtError(f"{path}: spans more than the limit of {_MAX_FRAMES:,} frames")
    counts = counts.astype(int)
    gap, within = spans(np.zeros_like(counts), counts)
    return np.append(listed_s[gap] + within * (gaps / counts)[gap], listed_s[-1]), np.append(0, np.cumsum(counts))


def format_multi_f0(notes: Notes, duration_s: float, tuning_hz: float = CONCERT_A_HZ) -> Iterator[str]:
    """A line each 10 ms to the end of the audio, in blocks of text."""
    times_s = frame_times(duration_s)
    names = {pitch: f"\t{midi_to_hz(pitch, tuning_hz):.2f}" for pitch in np.unique(notes.pitch).tolist()}
    for start in range(0, len(times_s), _BLOCK_FRAMES):
        block = MultiF0.from_notes(notes, times_s[start : start + _BLOCK_FRAMES])
        lines = [f"{time:.2f}" for time in block.times_s.tolist()]
        for frame, pitch in zip(block.frame.tolist(), block.pitch.tolist(), strict=True):
            lines[frame] += names[pitch]
        yield "\n".join(lines) + "\n"
