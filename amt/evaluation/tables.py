"""Scores as text, for the terminal and for spreadsheets."""

import csv
import io
from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path
from typing import Any

from amt.files.atomic import write_text

HEADLINES = {
    "frame_precision": "Precision",
    "frame_recall": "Recall",
    "frame_accuracy": "Frame accuracy",
    "note_f1": "Note F1",
    "note_offset_f1": "With offsets",
}


def format_table(header: Sequence[str], rows: Iterable[Sequence[Any]]) -> str:
    """Aligned columns: the first to the left, the others to the right."""
    lines = [list(header), *([f"{cell:.3f}" if isinstance(cell, float) else str(cell) for cell in row] for row in rows)]
    widths = [max(map(len, column)) for column in zip(*lines, strict=True)]
    return "\n".join("  ".join([line[0].ljust(widths[0]), *map(str.rjust, line[1:], widths[1:])]) for line in lines)


def format_scores(rows: Mapping[str, Mapping[str, float]]) -> str:
    return format_table(
        ["", *HEADLINES.values()], ([name, *(row[key] for key in HEADLINES)] for name, row in rows.items())
    )


def format_summary(summary: Mapping[str, Any]) -> str:
    groups = summary["groups"] if 1 < len(summary["groups"]) <= 20 else {}
    return format_scores({**groups, f"mean of {len(summary['pieces'])} pieces": summary["test"]})


def write_csv(path: Path, rows: Sequence[Mapping[str, Any]]) -> None:
    """Text that a spreadsheet would run as a formula is written behind an apostrophe."""

    def inert(cell: Any) -> Any:
        return f"'{cell}" if isinstance(cell, str) and cell.lstrip().startswith(("=", "+", "-", "@")) else cell

    keys, text = list(dict.fromkeys(key for row in rows for key in row)), io.StringIO()
    csv.writer(text, lineterminator="\n").writerows(
        [map(inert, keys), *([inert(row.get(key, "")) for key in keys] for row in rows)]
    )
    write_text(path, text.getvalue())
