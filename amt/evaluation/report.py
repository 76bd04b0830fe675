"""`report.html`: one page that needs no other file."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from pathlib import Path
from typing import Any

import jinja2
import numpy as np

from amt.data.pieces import Piece
from amt.evaluation.errors import KINDS, as_roll, count_kinds
from amt.evaluation.plots import PLOT_S, error_plot, precision_recall_plot
from amt.evaluation.scoring import Scored
from amt.evaluation.tables import headlines_in, instrument_tables, remarks_on
from amt.files.atomic import write_text
from amt.metrics.curves import Curve
from amt.metrics.performance import as_mirex
from amt.music.grid import MultiF0, frame_times, piano_roll

_MOST_PLOTS = 16


class Report:
    """Watches scored pieces go by and keeps only counts and a few plots, so any number of pieces fits."""

    def __init__(self, pieces: Sequence[Piece], systems: int) -> None:
        self.pieces = pieces
        with_notes = [piece for piece in pieces if piece.has_note_labels]
        count = min(max(_MOST_PLOTS // systems, 1), len(with_notes))
        self._plotted = {with_notes[round(index)].name for index in np.linspace(0, len(with_notes) - 1, count)}
        self._errors: dict[str, Counter[tuple[str, str]]] = defaultdict(Counter)
        self._curves: dict[str, Curve] = {}
        self._plots: dict[str, dict[str, str]] = defaultdict(dict)

    def watch(self, system: str, scored: Iterable[Scored]) -> Iterator[Scored]:
        for one in scored:
            if one.reference and "notes" in one.marks.given:
                self._add(system, one)
            yield one

    def write(self, path: Path, summaries: Mapping[str, Any], comparison: Mapping[str, Any]) -> None:
        means = {system: summary["test"] for system, summary in summaries.items()}
        with_frames = {system: scores for system, scores in means.items() if "pooled_frame_recall" in scores}
        environment = jinja2.Environment(
            autoescape=True, undefined=jinja2.StrictUndefined, trim_blocks=True, lstrip_blocks=True
        )
        template = environment.from_string(Path(__file__).with_suffix(".html").read_text(encoding="utf-8"))
        page = template.render(
            pieces=self.pieces,
            summaries=summaries,
            comparison=comparison,
            headlines=headlines_in(means),
            remarks=remarks_on(summaries),
            instrument_tables=instrument_tables(means),
            kinds=KINDS,
            errors=self._errors,
            curve=precision_recall_plot(self._curves, with_frames) if with_frames else None,
            plots=self._plots,
            plot_s=PLOT_S,
        )
        write_text(path, page)

    def _add(self, system: str, one: Scored) -> None:
        estimate = as_mirex(one.estimate)
        times_s = frame_times(max(one.reference.end_s, estimate.notes.end_s))
        truth = piano_roll(one.reference, times_s)
        found = as_roll(estimate.frames.at(times_s) if estimate.frames else MultiF0.from_notes(estimate.notes, times_s))
        for side, counts in (("False alarms", count_kinds(found, truth)), ("Misses", count_kinds(truth, found))):
            self._errors[system].update({(side, kind): count for kind, count in counts.items()})
        if one.curve:
            self._curves[system] = self._curves[system] + one.curve if system in self._curves else one.curve
        if one.piece.name in self._plotted:
            self._plots[one.piece.name][system] = error_plot(one.reference, truth, found)
