"""A manifest: a table with a row for each recording, which names its audio, its labels, its split and its group.

Columns of files are known by the suffixes in them, and that of splits by its words, so any headings serve, or none.
"""

import re
from collections.abc import Callable
from dataclasses import dataclass

from amt.errors import AmtError
from amt.files.folders import AUDIO_SUFFIXES
from amt.formats import companion_suffixes, format_of
from amt.formats.base import LineError
from amt.formats.text.cells import COMMENT, Row, read_word_rows
from amt.formats.text.header import Layout, layout_of, over_columns
from amt.formats.text.table import TextTable, filled_columns

_OF_A_FILE = r"(file)?(name|path)?"
_HEADINGS = {
    "audio": rf"(audio|wave?|flac|mp3|sound|mix|recording){_OF_A_FILE}",
    "labels": rf"(label|midi?|note|annotation|reference|groundtruth|target|transcription)s?{_OF_A_FILE}",
    "split": r"(data)?(split|subset|partition)(name)?",
    "group": r"group(name|id)?",
    "performer": r"(performer|player|artist|singer)(name|id)?",
}
_SPLIT = re.compile(r"train(ing)?|val(id(ation)?)?|dev|test(ing)?", re.IGNORECASE)
_RULE = re.compile(r"[-=:+| ]*")


@dataclass(frozen=True)
class Entry:
    """One row, as it is written. What is not given is empty."""

    line: int
    audio: str
    labels: str
    companions: tuple[str, ...]
    """Its other cells that name files of beats, key, drum hits or pedal."""
    split: str
    group: str


def read_manifest(data: bytes) -> list[Entry]:
    table = _find_table(read_word_rows(data, _merit))
    entries = []
    columns = map(table.cells, ("audio", "labels", "split", "group"))
    for (line, cells), audio, labels, split, group in zip(table.rows, *columns, strict=True):
        companions = tuple(filter(_is_companion, cells))
        if not audio or not (labels or companions):
            raise LineError(f"line {line}: expected an audio file and its labels, found {' '.join(cells)[:60]!r}")
        entries.append(Entry(line, audio, "" if _is_companion(labels) else labels, companions, split, group))
    return entries


def _is_audio(cell: str) -> bool:
    return f".{cell.rpartition('.')[2]}".lower() in AUDIO_SUFFIXES and "." in cell


def _is_companion(cell: str) -> bool:
    return cell.lower().endswith(companion_suffixes())


def _is_labels(cell: str) -> bool:
    """Of any kind."""
    return not _is_audio(cell) and (format_of(cell) is not None or cell.lower().endswith(".csv"))


def _is_notes(cell: str) -> bool:
    return _is_labels(cell) and not _is_companion(cell)


def _merit(rows: list[list[str]]) -> tuple[int, int]:
    """The right separator leaves a recording and its labels in cells of their own."""
    with_audio = [cells for cells in rows if len(cells) > 1 and any(map(_is_audio, cells))]
    return sum(any(map(_is_labels, cells)) for cells in with_audio), len(with_audio)


def _find_table(rows: list[Row]) -> TextTable:
    header: list[str] = []
    listed: list[Row] = []
    for line, cells in rows:
        filled = list(filter(None, cells))
        names_files = len(filled) > 1 and any(_is_audio(cell) or _is_labels(cell) for cell in filled)
        if not listed and not names_files and len(filled) > 1 and layout_of(cells, _HEADINGS).columns:
            header = cells
        elif cells == header or _is_comment(filled[0]) or _RULE.fullmatch("".join(filled)):
            continue
        elif listed or names_files or (header and len(filled) > 1) or _is_audio(filled[0]):
            listed.append((line, cells))
    if not listed:
        raise AmtError("lists no recordings; expected rows of audio, labels, and optionally split and group")
    headings = over_columns(header, listed[0][1]) if header else []
    return TextTable(listed, _layout(listed, headings), has_header=bool(header))


def _is_comment(cell: str) -> bool:
    """`#1 take.wav` is a file's name."""
    return bool(COMMENT.match(cell)) and not cell[1:2].isdigit()


def _layout(rows: list[Row], headings: list[str]) -> Layout:
    named = layout_of(headings, _HEADINGS).columns
    filled = filled_columns(rows)

    def holding(fits: Callable[[str], object]) -> list[int]:
        return [index for index in filled if any(fits(cell) for _, cells in rows for cell in cells[index : index + 1])]

    columns: dict[str, int] = {role: named[role] for role in ("audio", "labels", "split") if role in named}
    for role, fits in (("audio", _is_audio), ("labels", _is_notes), ("split", _SPLIT.fullmatch)):
        fitting = [index for index in holding(fits) if index != named.get("group")]
        if fitting and columns.get(role) not in fitting and not (role == "split" and role in named):
            columns[role] = fitting[0]
    if headings:
        group = named.get("group", named.get("performer"))
        return Layout(columns if group is None else columns | {"group": group})
    taken = {*columns.values(), *holding(_is_companion)}
    rest = [index for index in filled if index not in taken and index > columns.get("audio", -1)]
    if "labels" not in columns and rest and not holding(_is_companion):
        columns["labels"] = rest.pop(0)
    if "split" not in columns and len(rest) > 1:
        columns["split"] = rest.pop(0)
    return Layout(columns | {"group": rest[0]} if rest else columns)
