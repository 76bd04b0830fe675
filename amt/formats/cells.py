"""Splitting a text file into rows of cells, however it was typed or exported."""

import csv
import re
from collections.abc import Iterable, Iterator
from itertools import islice
from pathlib import Path

from charset_normalizer import from_bytes

from amt.errors import AmtError
from amt.formats import read_bytes

MAX_ROWS = 5_000_000

_NUMBER = re.compile(r"[-+]?(\d+[.,]?\d*|[.,]\d+)([eE][-+]?\d{1,2})?", re.ASCII)
# Thousands separators, where a different decimal mark shows them for what they are.
_GROUPED = re.compile(r"\d{1,3}([,.'\xa0\u202f])\d{3}(?:\1\d{3})*(?!\1)[.,]\d+", re.ASCII)
THOUSANDS = re.compile(r"0|[1-9]\d{0,2}(?:([,.' \xa0\u202f])\d{3}(?:\1\d{3})*)?", re.ASCII)
"""A whole number with any thousands separators. Only its unit can tell 3,623 from a fraction."""
_SEPARATORS = ("\t", ";", ",", "|", " ")

Row = tuple[int, list[str]]
"""A line number, and the cells on that line."""


def number(cell: str) -> float | None:
    """The value of a cell with a decimal point or comma, or None."""
    if len(cell) < 64 and _NUMBER.fullmatch(cell):
        return float(cell.replace(",", "."))
    grouped = _GROUPED.fullmatch(cell)
    return number(cell.replace(grouped[1], "")) if grouped else None


def read_rows(path: Path) -> Iterator[Row]:
    """The rows that are not empty."""
    text = from_bytes(read_bytes(path), cp_isolation=["utf_8", "utf_16", "cp1252"], threshold=1.0).best()
    if text is None or "\0" in str(text):
        raise AmtError(f"{path}: is not a text file")
    if max(str(text).count("\n"), str(text).count("\r")) > MAX_ROWS:
        raise AmtError(f"{path}: has more than the limit of {MAX_ROWS:,} rows")
    lines = str(text).lstrip("\ufeff").replace("\u2212", "-").splitlines()
    try:
        yield from (row for row in enumerate(_split(lines, _separator(lines)), 1) if any(row[1]))
    except csv.Error as error:
        raise AmtError(f"{path}: is not a table ({error})") from error


def _separator(lines: list[str]) -> str:
    """The one that yields the most numbers. Long lines say most: silent frames hold only a time."""
    sample = list(islice((line for line in lines if len(line) > 8), 500)) + lines[:500]
    seen = {" " if mark.isspace() and mark != "\t" else mark for mark in set("".join(sample))}
    present = [separator for separator in _SEPARATORS if separator in seen] or ["\t"]
    return max(present, key=lambda separator: _numbers(sample, separator)) if len(present) > 1 else present[0]


def _numbers(lines: list[str], separator: str) -> tuple[int, int, int]:
    """Rows with several numbers, less cells that begin as a number and are none; then all numbers; then all cells."""

    def numeric(cell: str) -> bool:
        # Split at its decimal commas, "0,25 440,00" would seem to hold 25 440.
        return number(cell) is not None or (separator != "," and bool(THOUSANDS.fullmatch(cell)))

    rows = list(_split(lines, separator))
    counts = [sum(map(numeric, cells)) for cells in rows]
    broken = sum(bool(cells) and cells[0][:1].isdigit() and not numeric(cells[0]) for cells in rows)
    return sum(count > 1 for count in counts) - broken, sum(counts), sum(map(len, rows))


def _split(lines: Iterable[str], separator: str) -> Iterator[list[str]]:
    for line in lines:
        text = " ".join(line.split()) if separator == " " else line
        cells = (
            next(csv.reader([text], delimiter=separator, skipinitialspace=True))
            if '"' in text
            else text.split(separator)
        )
        yield list(map(str.strip, cells))
