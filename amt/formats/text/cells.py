"""Splitting a text file into rows of cells, however it was typed or exported, and reading the numbers in them."""

import csv
import re
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from itertools import islice

from amt.errors import AmtError
from amt.formats.base import LineError

MAX_ROWS = 5_000_000

_SEPARATORS = ("\t", ";", ",", "|", " ")
_SAMPLE_LINES = 500
_OPEN_CELL = re.compile(r'(^|[\t;,| ])"([^"]|"")*$')

_PLAIN = re.compile(r"[-+]?(\d+[.,]?\d*|[.,]\d+)([eE][-+]?\d{1,2})?", re.ASCII)
# 1,318.51 or 1.318,51: a different decimal mark shows the thousands separator for what it is.
_GROUPED_FRACTION = re.compile(r"\d{1,3}([,.' \xa0\u202f])\d{3}(?:\1\d{3})*(?!\1)[.,]\d+", re.ASCII)
# 1 319 or 1'319: these are never decimal marks.
_GROUPED_WHOLE = re.compile(r"[1-9]\d{0,2}([' \xa0\u202f])\d{3}(?:\1\d{3})*", re.ASCII)
WHOLE = re.compile(r"0|[1-9]\d{0,2}(?:([,.' \xa0\u202f])\d{3}(?:\1\d{3})*)?", re.ASCII)
"""A whole number with any thousands separators. Only its unit can tell 3,623 from a fraction."""
COMMENT = re.compile(r"#(?![NVRD][A-Z/]{2})|```")
"""How a line that is no data begins. A spreadsheet's #N/A, #VALUE!, #REF! and #DIV/0! are faulty data."""

Row = tuple[int, list[str]]
"""A line number, and the cells on that line."""


def number(cell: str) -> float | None:
    """The value of a cell with a decimal point or comma, or None."""
    if len(cell) >= 64:
        return None
    if _PLAIN.fullmatch(cell):
        return float(cell.replace(",", "."))
    grouped = _GROUPED_FRACTION.fullmatch(cell) or _GROUPED_WHOLE.fullmatch(cell)
    return number(cell.replace(grouped[1], "")) if grouped else None


def read_rows(data: bytes) -> Iterator[Row]:
    """Of a table of numbers, the rows that are not empty."""
    lines = read_lines(data)
    with _as_a_table():
        yield from _rows(enumerate(lines, 1), _separator(lines))


def read_word_rows(data: bytes, merit: Callable[[list[list[str]]], tuple[int, ...]]) -> list[Row]:
    """Likewise of a table of words, whose cells may hold line breaks. `merit` rates the rows that a separator gives."""
    records = list(_records(read_lines(data)))
    with _as_a_table():
        sample = [line for _, line in records[:_SAMPLE_LINES]]
        return list(_rows(records, max(_SEPARATORS, key=lambda mark: merit([_split(line, mark) for line in sample]))))


@contextmanager
def _as_a_table() -> Iterator[None]:
    try:
        yield
    except csv.Error as error:
        raise AmtError(f"is not a table ({error})") from error


def _rows(lines: Iterable[tuple[int, str]], separator: str) -> Iterator[Row]:
    for line_number, line in lines:
        cells = _split(line, separator)
        if any(cells):
            yield line_number, cells


def _records(lines: list[str]) -> Iterator[tuple[int, str]]:
    """Numbered lines, of which those that leave a quoted cell open are joined to the next."""
    numbered = enumerate(lines, 1)
    for line_number, record in numbered:
        while record.count('"') % 2 and _OPEN_CELL.search(record):
            _, rest = next(numbered, (0, None))
            if rest is None:
                raise LineError(f"line {line_number}: a quotation mark is never closed")
            record += f" {rest}"
        yield line_number, record


def read_lines(data: bytes) -> list[str]:
    from charset_normalizer import from_bytes

    decoded = from_bytes(data, cp_isolation=["utf_8", "utf_16", "cp1252"], threshold=1.0).best()
    text = str(decoded)
    if decoded is None or "\0" in text:
        raise AmtError("is not a text file")
    if max(text.count("\n"), text.count("\r")) > MAX_ROWS:
        raise AmtError(f"has more than the limit of {MAX_ROWS:,} rows")
    return text.lstrip("\ufeff").replace("\N{MINUS SIGN}", "-").splitlines()


def _split(line: str, separator: str) -> list[str]:
    if separator == " ":
        line = " ".join(line.split())
    if '"' in line:
        cells = next(csv.reader([line], delimiter=separator, skipinitialspace=True))
    else:
        cells = line.split(separator)
    return list(map(str.strip, cells))


def _separator(lines: list[str]) -> str:
    """The one that makes the best table of a sample of the lines."""
    long_lines = (line for line in lines if len(line) > 8)  # they say most: silent frames hold only a time
    sample = [*islice(long_lines, _SAMPLE_LINES), *lines[:_SAMPLE_LINES]]
    marks = {" " if mark.isspace() and mark != "\t" else mark for mark in set("".join(sample))}
    candidates = [separator for separator in _SEPARATORS if separator in marks] or ["\t"]
    if len(candidates) == 1:
        return candidates[0]
    return max(candidates, key=lambda separator: _merit(sample, separator))


def _merit(lines: list[str], separator: str) -> tuple[int, ...]:
    """How well a separator does, the weightiest count first.

    Splitting "1 318,51" at its space or comma gives more numbers, so those two count only after the others have failed.
    """
    rows = [_split(line, separator) for line in lines]
    numbers = [sum(_is_number(cell, separator) for cell in cells) for cells in rows]
    rows_of_numbers = sum(count > 1 for count in numbers)
    broken_starts = sum(_is_broken(cells[0], separator) for cells in rows if cells)
    flawless = separator not in ", " and not any(_is_broken(cell, separator) for cells in rows for cell in cells)
    return rows_of_numbers - broken_starts, flawless and rows_of_numbers > 0, sum(numbers), sum(map(len, rows))


def _is_number(cell: str, separator: str) -> bool:
    if separator == ",":  # split at its decimal commas, "0,25 440,00" would seem to hold 25 440
        return number(cell) is not None and not _GROUPED_WHOLE.fullmatch(cell)
    return number(cell) is not None or bool(WHOLE.fullmatch(cell))


def _is_broken(cell: str, separator: str) -> bool:
    """Whether a cell begins as a number and is none."""
    return cell[:1].isdigit() and not _is_number(cell, separator)
