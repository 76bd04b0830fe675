"""Tables for the terminal, for Markdown and for LaTeX. Whatever a user has named stays text in each."""

import re
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from amt.files.atomic import write_text
from amt.files.naming import one_line

_LATEX = str.maketrans(
    {character: f"\\{character}" for character in "{}$&#_%"}
    | {character: f"{{{character}}}" for character in "[]*"}  # which the end of the row before would take as its own
    | {
        "\\": r"\textbackslash{}",
        "^": r"\textasciicircum{}",
        "~": r"\textasciitilde{}",
        "<": r"\textless{}",
        ">": r"\textgreater{}",
        "|": r"\textbar{}",
        "`": r"\textasciigrave{}",
        '"': r'\texttt{"}',
    }
)


@dataclass(frozen=True)
class Spread:
    """A cell with a mean and a standard deviation."""

    mean: float
    deviation: float


@dataclass(frozen=True)
class Table:
    """The first column is set to the left and the others to the right. A cell of None is unknown."""

    header: Sequence[str]
    rows: Sequence[Sequence[Any]]

    def text(self) -> str:
        return "\n".join("  ".join(line) for line in self._lines(str, "+-"))

    def markdown(self) -> str:
        header, *rows = self._lines(_markdown_text, "±")
        rule = ["-" * max(len(header[0]), 3), *("-" * max(len(cell) - 1, 2) + ":" for cell in header[1:])]
        return "\n".join(f"| {' | '.join(line)} |" for line in [header, rule, *rows])

    def latex(self) -> str:
        """A `tabular` that needs no package."""
        header, *rows = (" & ".join(line) + r" \\" for line in self._lines(_latex_text, r"$\pm$"))
        begin = r"\begin{tabular}{l" + "r" * (len(self.header) - 1) + "}"
        return "\n".join([begin, r"\hline", header, r"\hline", *rows, r"\hline", r"\end{tabular}"])

    def _lines(self, escape: Callable[[str], str], plus_minus: str) -> list[list[str]]:
        """The header and the rows, as cells that are padded to their columns' widths."""
        lines = [[_cell(value, escape, plus_minus) for value in row] for row in [self.header, *self.rows]]
        widths = [max(map(len, column)) for column in zip(*lines, strict=True)]
        return [[line[0].ljust(widths[0]), *map(str.rjust, line[1:], widths[1:])] for line in lines]


def markup_files(stem: Path) -> list[Path]:
    return [stem.with_suffix(".md"), stem.with_suffix(".tex")]


def write_markup(stem: Path, tables: Sequence[Table], remarks: Iterable[str] = ()) -> None:
    """The tables and then the remarks on them, as Markdown and as LaTeX."""
    remarks = list(remarks)
    markdown = [*(table.markdown() for table in tables), *map(_markdown_text, remarks)]
    latex = [*(table.latex() for table in tables), *map(_latex_text, remarks)]
    for path, paragraphs in zip(markup_files(stem), (markdown, latex), strict=True):
        write_text(path, "\n\n".join(paragraphs) + "\n")


def _cell(value: Any, escape: Callable[[str], str], plus_minus: str) -> str:
    if value is None:
        return "-"
    if isinstance(value, Spread):
        return f"{value.mean:.3f} {plus_minus} {value.deviation:.3f}"
    return f"{value:.3f}" if isinstance(value, float) else escape(str(value))


def _markdown_text(text: str) -> str:
    """An underscore within a word means nothing, so it is left as it is easiest to read."""
    return re.sub(r"[\\`*\[\]<>|&~$]|(?<![^\W_])_|_(?![^\W_])", r"\\\g<0>", one_line(text))


def _latex_text(text: str) -> str:
    return re.sub("-(?=-)", "-{}", one_line(text).translate(_LATEX))  # two hyphens would become a dash
