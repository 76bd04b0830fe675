"""A text file's rows of data, read a column at a time. A fault is named by its line."""

from dataclasses import dataclass

import numpy as np

from amt.formats.base import LineError
from amt.formats.text.cells import Row, number
from amt.formats.text.header import Layout


@dataclass(frozen=True)
class TextTable:
    rows: list[Row]
    """Without titles, comments and the header."""
    layout: Layout
    has_header: bool

    def cells(self, role: str) -> list[str]:
        """Empty ones, where a row or the whole table lacks the column."""
        index = self.layout.columns.get(role)
        return [cells[index] if index is not None and index < len(cells) else "" for _, cells in self.rows]

    def numbers(self, role: str, cells: list[str]) -> np.ndarray:
        """The values of a column's cells, which must all be numbers."""
        values = np.array(list(map(number, cells)), dtype=float)
        if (wrong := np.isnan(values)).any():
            cell = cells[wrong.argmax()]
            self.refuse(wrong, f"the {role} {cell[:40]!r} is not a number" if cell else f"the {role} is missing")
        return values

    def optional_numbers(self, role: str) -> np.ndarray:
        """With 0, for unknown, wherever there is no number."""
        return np.array([number(cell) or 0.0 for cell in self.cells(role)])

    def refuse(self, wrong: np.ndarray, *cause: str) -> None:
        """Name the first row that is `wrong`, if any is."""
        if wrong.any():
            line, _ = self.rows[wrong.argmax()]
            raise LineError(f"line {line}: ", *cause)


def filled_columns(rows: list[Row]) -> list[int]:
    """A spreadsheet's table need not start in its first column."""
    return sorted({index for _, cells in rows for index, cell in enumerate(cells) if cell})
