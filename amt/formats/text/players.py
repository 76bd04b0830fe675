"""Who plays each row of a table of notes: its columns of instrument and part, or else the `NAME.players` beside it."""

from dataclasses import dataclass
from itertools import dropwhile

import numpy as np

from amt.errors import AmtError
from amt.formats.text.cells import COMMENT, number, read_lines
from amt.formats.text.header import layout_of
from amt.formats.text.table import TextTable
from amt.music.instruments import program_named
from amt.music.performance import Part, named

SUFFIX = ".players"
MAX_PARTS = 1000


@dataclass(frozen=True)
class Players:
    columns: dict[str, np.ndarray]
    """`instrument` and, if it is known, `part`, in the order of the rows."""
    parts: tuple[Part, ...] = ()


def read_players(table: TextTable, players_file: bytes | None) -> Players:
    """A part's instrument is the commonest among its notes."""
    instrument = _instruments(table)
    cells = table.cells("part")
    if not table.has_header and (instrument is None or not _could_be_parts(table.optional_numbers("part"))):
        cells = []
    if instrument is None:
        instrument = np.zeros(len(table.rows), dtype=int)
    if not any(cells) and players_file is not None:
        cells = _one_for_each_row(players_file, len(table.rows))
    part, names = _numbered(_spelled_alike(cells))
    if not names:
        return Players({"instrument": instrument})
    programs = (np.bincount(instrument[part == one], minlength=1).argmax() for one in range(1, len(names) + 1))
    parts = [Part(name, int(program)) for name, program in zip(names, programs, strict=True)]
    return Players({"instrument": instrument, "part": part}, named(parts))


def _instruments(table: TextTable) -> np.ndarray | None:
    """A column that holds anything but General MIDI programs or their names is passed over."""
    cells = table.cells("instrument")
    programs = {cell: _program(cell) for cell in set(cells)}
    if any(program not in range(129) for program in programs.values()):
        return None
    return np.array([programs[cell] for cell in cells], dtype=int)


def _program(cell: str) -> float:
    """0 where it is unknown."""
    value = number(cell)
    return program_named(cell) if value is None else value


def _could_be_parts(values: np.ndarray) -> bool:
    """A column without a heading may be anything."""
    return bool(np.isin(values, range(MAX_PARTS + 1)).all() and values.any())


def _one_for_each_row(players_file: bytes, rows: int) -> list[str]:
    try:
        lines = [line.strip('\t ,;"') for line in read_lines(players_file)]
    except AmtError as error:
        raise AmtError(f"the {SUFFIX} file beside it ", *error.args) from error
    cells = _without_titles([line for line in lines if line and not COMMENT.match(line)])
    if len(cells) != rows:
        raise AmtError(f"has {rows} notes, but the {SUFFIX} file beside it names a player for {len(cells)}")
    return cells


def _without_titles(cells: list[str]) -> list[str]:
    """Without the words before a list of numbers, or a heading before a list of names."""
    from_first_number = list(dropwhile(lambda cell: number(cell) is None, cells))
    if from_first_number and None not in map(number, from_first_number):
        return from_first_number
    return cells[1:] if "part" in layout_of(cells[:1]).columns and cells[0] not in cells[1:] else cells


def _spelled_alike(cells: list[str]) -> list[str]:
    """Names that differ only in case or spacing take the first one's spelling."""
    spellings: dict[str, str] = {}
    return [spellings.setdefault("".join(cell.casefold().split()), cell) for cell in cells]


def _numbered(cells: list[str]) -> tuple[np.ndarray, list[str]]:
    """Each cell's part, and each part's name. Numbers from 1 are kept, and other labels are numbered as they come."""
    labels = list(dict.fromkeys(filter(None, cells)))
    numbers = {label: number(label) for label in labels}
    if all(value in range(MAX_PARTS + 1) for value in numbers.values()):
        names = [""] * int(max(filter(None, numbers.values()), default=0))
    elif len(labels) <= MAX_PARTS:
        numbers = {label: place for place, label in enumerate(labels, 1)}
        names = labels
    else:
        raise AmtError(f"has more than the limit of {MAX_PARTS} parts")
    return np.array([numbers.get(cell, 0) for cell in cells], dtype=int), names
