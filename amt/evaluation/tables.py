"""Which scores are shown, in which tables. `markup` sets them, and `write_csv` is for spreadsheets."""

import csv
import io
from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path
from typing import Any

from amt.evaluation.markup import Table
from amt.files.atomic import write_text
from amt.metrics.events import drum_metric_name
from amt.music.events import DRUMS
from amt.music.instruments import NAMES

Rows = Mapping[str, Mapping[str, float]]
"""Scores, by the name of a system or a group."""

_OF_NOTES = {
    "frame_precision": "Frame precision",
    "frame_recall": "Frame recall",
    "frame_f1": "Frame F1",
    "frame_accuracy": "Frame accuracy",
    "note_f1": "Note F1",
    "note_offset_f1": "With offsets",
    "note_offset_velocity_f1": "And velocities",
}
_BEYOND_NOTES = {
    "instrument_f1": "Instrument F1",
    "stream_f1": "Stream F1",
    "solo_accuracy": "Solos named",
    "beat_f1": "Beat F1",
    "downbeat_f1": "Downbeat F1",
    "key_score": "Key score",
    "drum_f1": "Drum F1",
}
HEADLINES = _OF_NOTES | _BEYOND_NOTES
_MOST_GROUPS = 20


def headlines_in(rows: Rows, titles: Mapping[str, str] = HEADLINES) -> dict[str, str]:
    """The titles of those that some row has."""
    return {key: title for key, title in titles.items() if any(key in row for row in rows.values())}


def score_tables(rows: Rows) -> list[Table]:
    """One for notes and one for what lies beyond them, each only if it has anything to show."""
    tables = []
    for titles in (_OF_NOTES, _BEYOND_NOTES):
        if shown := headlines_in(rows, titles):
            lines = [[name, *map(row.get, shown)] for name, row in rows.items()]
            tables.append(Table(["", *shown.values()], lines))
    return tables


def instrument_tables(systems: Rows) -> list[Table]:
    """A row for each true instrument, and in a second table for each kind of drum."""
    instruments = {
        name.replace("_", " "): [f"note_recall_{name}", f"instrument_f1_{name}"] for name in filter(None, NAMES)
    }
    drums = {kind: [drum_metric_name(kind)] for kind in DRUMS}
    tables = [
        _by_kind("Instrument", ["Note recall", "Instrument F1"], instruments, systems),
        _by_kind("Drum", ["Drum F1"], drums, systems),
    ]
    return [table for table in tables if table.rows]


def summary_rows(summary: Mapping[str, Any]) -> Rows:
    groups = summary["groups"] if 1 < len(summary["groups"]) <= _MOST_GROUPS else {}
    return {**groups, f"mean of {len(summary['pieces'])} pieces": summary["test"]}


def remarks_on(summaries: Mapping[str, Mapping[str, Any]]) -> list[str]:
    """What a reader must know of the means: which are over fewer pieces, and where a system gave nothing."""
    remarks = []
    for system, summary in summaries.items():
        pieces = summary["pieces"].values()
        for key, title in headlines_in(summary["pieces"]).items():
            labelled = sum(key in row for row in pieces)
            if labelled < len(pieces) and (key in ("note_f1", "note_offset_velocity_f1") or key in _BEYOND_NOTES):
                what = {"note_f1": "Frames and notes", "note_offset_velocity_f1": "Velocities"}.get(key, title)
                remarks.append(f"{what}: over the {labelled} of {len(pieces)} pieces that have such labels.")
        for aspect, names in summary["lacking"].items():
            remarks.append(
                f"No {aspect} from {system} for {len(names)} of the pieces, such as {names[0]}: scored as 0."
            )
    return list(dict.fromkeys(remarks))


def format_table(header: Sequence[str], rows: Iterable[Sequence[Any]]) -> str:
    return Table(header, list(rows)).text()


def format_scores(rows: Rows) -> str:
    return "\n\n".join(table.text() for table in score_tables(rows))


def format_summary(summary: Mapping[str, Any]) -> str:
    return "\n".join([format_scores(summary_rows(summary)), *remarks_on({"the model": summary})])


def write_csv(path: Path, rows: Sequence[Mapping[str, Any]]) -> None:
    """Text that a spreadsheet would run as a formula is written behind an apostrophe."""

    def inert(cell: Any) -> Any:
        return f"'{cell}" if isinstance(cell, str) and cell.lstrip().startswith(("=", "+", "-", "@")) else cell

    keys = list(dict.fromkeys(key for row in rows for key in row))
    text = io.StringIO()
    writer = csv.writer(text, lineterminator="\n")
    writer.writerow(map(inert, keys))
    writer.writerows([inert(row.get(key, "")) for key in keys] for row in rows)
    write_text(path, text.getvalue())


def _by_kind(heading: str, titles: Sequence[str], kinds: Mapping[str, Sequence[str]], systems: Rows) -> Table:
    """`kinds` has each row's keys, one for each title. Rows and columns without any score are left out."""
    columns = {}
    for index, title in enumerate(titles):
        for system, scores in systems.items():
            column = {kind: scores[keys[index]] for kind, keys in kinds.items() if keys[index] in scores}
            if column:
                columns[f"{title}: {system}" if len(systems) > 1 else title] = column
    scored = [kind for kind in kinds if any(kind in column for column in columns.values())]
    return Table([heading, *columns], [[kind, *(column.get(kind) for column in columns.values())] for kind in scored])
