"""The table of formats, through which every file of notes is read and written.

Each module in this folder lists its formats in `FORMATS`, so a new format is one new file; `json_file.py` is a short
example. All modules are imported to make the table, so each imports any large library inside the function that uses it.
"""

import importlib
import math
import os
import pkgutil
import re
from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager
from functools import cache, partial
from pathlib import Path
from typing import BinaryIO

from amt.errors import AmtError
from amt.files.atomic import write_files
from amt.formats.base import Format, LineError, Source, WriteOptions, check_times
from amt.formats.text import players
from amt.music.notes import Notes
from amt.music.performance import Performance

MAX_LABEL_BYTES = 200_000_000

File = str | os.PathLike[str] | BinaryIO
"""A path, or an open binary file."""


@cache
def formats() -> dict[str, Format]:
    """Every format, by name."""
    modules = [importlib.import_module(f"{__name__}.{found.name}") for found in pkgutil.iter_modules(__path__)]
    return {format.name: format for module in modules for format in getattr(module, "FORMATS", ())}


def writable_formats() -> list[str]:
    return [format.name for format in formats().values() if format.write]


def suffix_of(format: str) -> str:
    return formats()[format].suffix


def label_suffixes() -> tuple[str, ...]:
    """What may follow a recording's stem in the name of its notes, the preferred first."""
    suffixes: list[str] = []
    for format in sorted(formats().values(), key=lambda format: format.label_rank):
        if format.read and not format.companion:
            suffixes += [format.suffix] if format.label_suffixes is None else format.label_suffixes
    return tuple(suffixes)


def companion_suffixes() -> tuple[str, ...]:
    """What may follow a recording's stem in the names of its other labels: beats, key, drum hits and so on."""
    companions = [format for format in formats().values() if format.companion]
    return tuple(suffix for format in companions for suffix in (format.suffix, *format.other_suffixes))


def format_of(path: str | os.PathLike[str]) -> str | None:
    """The format that a file's name says, in any letter case."""
    name = Path(path).name.lower()
    by_suffix: dict[str, str] = {}
    for format in formats().values():
        if format.name_pattern is None:
            by_suffix |= dict.fromkeys((format.suffix, *format.other_suffixes), format.name)
        elif re.fullmatch(format.name_pattern, name):
            return format.name
    return by_suffix.get(longest_suffix(name, by_suffix))


def longest_suffix(name: str, suffixes: Iterable[str]) -> str:
    """Of those that a name ends in, as `.notes.tsv` is before `.tsv`. Empty if there is none."""
    return max(filter(name.endswith, suffixes), key=len, default="")


def stem_of(path: str | os.PathLike[str]) -> str:
    """A file's name without its format's suffix: `take` for `take.notes.tsv`."""
    name = Path(path).name
    suffixes = [*label_suffixes(), *map(suffix_of, formats())]
    suffix = longest_suffix(name.lower(), suffixes)
    return (suffix and name[: -len(suffix)]) or Path(path).stem


def output_format(path: str | os.PathLike[str]) -> str:
    """The format that a file of this name is written in."""
    format = format_of(path)
    if format is None or format not in writable_formats():
        suffixes = ", ".join(map(suffix_of, writable_formats()))
        raise AmtError(f"{path}: unknown format; the name must end in one of {suffixes}")
    if Path(path).suffix.lower() == ".mxl":
        raise AmtError(f"{path}: MusicXML is written uncompressed, so the name must end in .musicxml")
    return format


def read_performance(
    path: File, pitch_unit: str | None = None, time_unit: str | None = None, *, format: str | None = None
) -> Performance:
    """All that a file of notes holds. Its format is the one that its name says, or else a table.

    The units settle what a text file leaves open: `midi` or `hz`, and `s`, `ms` or a sample rate.
    """
    name = _name_of(path)
    data = read_bytes(path)
    format = format or format_of(name) or "tsv"
    beside = players_file(Path(path)) if isinstance(path, str | os.PathLike) else None
    players = read_bytes(beside) if beside else None
    source = Source(Path(name).name.lower(), data, pitch_unit, time_unit, players)
    with naming(name):
        read = formats()[format].read if format in formats() else None
        if read is None:
            readable = ", ".join(one.name for one in formats().values() if one.read)
            raise AmtError(f"notes cannot be read from the format {format!r}, only from {readable}")
        performance = read(source)
        check_times(performance, earliest_s=-math.inf)
    return performance


def players_file(table: Path) -> Path | None:
    """The `NAME.players` beside a `NAME.notes.tsv`, `.notes.csv`, `.tsv` or `.csv`, if there is one."""
    suffix = longest_suffix(table.name.lower(), formats()["tsv"].label_suffixes or ())
    beside = table.parent / (table.name[: -len(suffix)] + players.SUFFIX)
    return beside if suffix and os.path.isfile(beside) else None


def read_notes(path: File, pitch_unit: str | None = None, time_unit: str | None = None) -> Notes:
    """The pitched notes of `read_performance`, as they sound."""
    return read_performance(path, pitch_unit, time_unit).notes


def read_bytes(path: File) -> bytes:
    """A label file's contents, if they are within the limit."""
    try:
        if isinstance(path, str | os.PathLike):
            with open(path, "rb") as file:
                return read_bytes(file)
        data = path.read(MAX_LABEL_BYTES + 1)
    except OSError as error:
        raise AmtError(f"{_name_of(path)}: cannot be read: {error.strerror}") from error
    if not isinstance(data, bytes):
        raise AmtError(f"{_name_of(path)}: must be opened in binary mode")
    if len(data) > MAX_LABEL_BYTES:
        raise AmtError(f"{_name_of(path)}: is larger than the limit of {MAX_LABEL_BYTES // 10**6} MB for a label file")
    return data


def save_performance(
    performance: Performance,
    path: File,
    format: str | None = None,
    *,
    tempo_bpm: float | None = None,
    instrument: int | str | None = None,
    shortest: int | str | None = None,
    title: str | None = None,
) -> None:
    """Write what is known, by default in the format that the file's name ends in.

    `tempo_bpm` fixes a MIDI file's tempo, and `instrument` puts all notes on one. A score has no value below
    `shortest`, such as 16 for sixteenths, and its title is by default the file's stem.
    """
    if title is None:
        title = stem_of(path) if isinstance(path, str | os.PathLike) else ""
    options = WriteOptions.of(tempo_bpm, instrument, shortest, str(title))
    format = format or output_format(_name_of(path))
    if isinstance(path, str | os.PathLike):
        save_files(performance, {format: Path(path)}, options)
    else:
        _write(performance, format, options, _name_of(path), path)


def save_files(
    performance: Performance, paths: Mapping[str, Path], options: WriteOptions, overwrite: bool = True
) -> None:
    """One file in each of several formats. None appears unless all do."""
    writers = {path: partial(_write, performance, format, options, str(path)) for format, path in paths.items()}
    write_files(writers, overwrite)


def _write(performance: Performance, format: str, options: WriteOptions, name: str, file: BinaryIO) -> None:
    with naming(name):
        write = formats()[format].write if format in formats() else None
        if write is None:
            raise AmtError(f"unknown format {format!r}; choose from {', '.join(writable_formats())}")
        write(performance, file, options)


def _name_of(path: File) -> str:
    return os.fspath(path) if isinstance(path, str | os.PathLike) else str(getattr(path, "name", "the stream"))


@contextmanager
def naming(name: str) -> Iterator[None]:
    """Put a file's name before the errors that are raised inside."""
    try:
        yield
    except LineError as error:
        raise AmtError(f"{name}, ", *error.args) from error
    except AmtError as error:
        raise AmtError(f"{name}: ", *error.args) from error
