"""`report.html`: one page that needs no other file."""

import base64
import io
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from pathlib import Path
from typing import Any

import jinja2
import matplotlib
import numpy as np
from matplotlib.figure import Figure

from amt.data.pieces import Piece
from amt.evaluation.errors import KINDS, as_roll, classify, count_kinds
from amt.evaluation.scoring import Scored
from amt.evaluation.tables import HEADLINES
from amt.files.atomic import write_text
from amt.formats.picture import pitch_axis
from amt.metrics.curves import Curve
from amt.music.grid import MIREX_FRAME_S, piano_roll
from amt.music.notes import Notes

_MOST_PLOTS = 16
_PLOT_S = 20
_INSTRUMENT_COLOURS = ("#8fbbe0", "#8fd19e", "#c3a6e1", "#8ad9d9", "#c9b79c", "#b5c96a")
_MARKS = {"Hit": "#111111", "False alarm": "#e0318e", "Near miss in time": "#e6b800", "Near miss in pitch": "#f26b0f"}


class Report:
    """Watches scored pieces go by and keeps only counts and a few plots, so any number of pieces fits."""

    def __init__(self, pieces: Sequence[Piece], systems: int) -> None:
        self.pieces = pieces
        count = min(max(_MOST_PLOTS // systems, 1), len(pieces))
        self._plotted = {pieces[round(index)].name for index in np.linspace(0, len(pieces) - 1, count)}
        self._errors: dict[str, Counter[tuple[str, str]]] = defaultdict(Counter)
        self._curves: dict[str, Curve] = {}
        self._plots: dict[str, dict[str, str]] = defaultdict(dict)

    def watch(self, system: str, scored: Iterable[Scored]) -> Iterator[Scored]:
        for one in scored:
            truth, found = piano_roll(one.reference, one.frames.times_s), as_roll(one.frames)
            for side, counts in (("False alarms", count_kinds(found, truth)), ("Misses", count_kinds(truth, found))):
                self._errors[system].update({(side, kind): count for kind, count in counts.items()})
            if one.curve:
                self._curves[system] = self._curves[system] + one.curve if system in self._curves else one.curve
            if one.piece.name in self._plotted:
                self._plots[one.piece.name][system] = _error_plot(one.reference, truth, found)
            yield one

    def write(self, path: Path, summaries: Mapping[str, Any], comparison: Mapping[str, Any]) -> None:
        environment = jinja2.Environment(
            autoescape=True, undefined=jinja2.StrictUndefined, trim_blocks=True, lstrip_blocks=True
        )
        page = environment.from_string(Path(__file__).with_suffix(".html").read_text(encoding="utf-8")).render(
            pieces=self.pieces,
            summaries=summaries,
            comparison=comparison,
            headlines=HEADLINES,
            kinds=KINDS,
            errors=self._errors,
            curve=_precision_recall_plot(self._curves, summaries),
            plots=self._plots,
            plot_s=_PLOT_S,
        )
        write_text(path, page)


def _as_uri(figure: Figure) -> str:
    buffer = io.BytesIO()
    figure.savefig(buffer, format="png", dpi=110)
    return "data:image/png;base64," + base64.b64encode(buffer.getvalue()).decode()


def _precision_recall_plot(curves: Mapping[str, Curve], summaries: Mapping[str, Any]) -> str:
    figure = Figure((7.5, 4), layout="constrained")
    axes, points = figure.subplots(), []
    for index, (system, summary) in enumerate(summaries.items()):
        colour, test = matplotlib.colormaps["tab20"]((2 * index + index // 10) % 20), summary["test"]
        if system in curves:
            found = curves[system].recall() > 0
            axes.plot(curves[system].recall()[found], curves[system].precision()[found], color=colour)
        points += axes.plot(test["pooled_frame_recall"], test["pooled_frame_precision"], "o", color=colour)
    axes.set(xlabel="Recall", ylabel="Precision", xlim=(0, 1.01), ylim=(0, 1.01))
    axes.grid(color="0.9")
    names = [name.encode(errors="replace").decode() for name in summaries]  # a file's name may not be UTF-8
    for text in figure.legend(points, names, loc="outside right upper", frameon=False).get_texts():
        text.set_parse_math(False)
    return _as_uri(figure)


def _error_plot(reference: Notes, truth: np.ndarray, found: np.ndarray) -> str:
    """The truth as wide bars by instrument, and the estimate as thin lines over it; a bare bar is a miss."""
    start_s = max(reference.onset_s[0] - 0.5, 0) if reference else 0.0
    rows = slice(round(start_s / MIREX_FRAME_S), round((start_s + _PLOT_S) / MIREX_FRAME_S))
    shown = reference[reference.onset_s < start_s + _PLOT_S]
    figure = Figure((10.5, 3.8))
    axes, pitches = figure.add_axes((0.04, 0.12, 0.78, 0.85)), [shown.pitch]
    for index, program in enumerate(np.unique(shown.instrument)):
        own, colour = shown[shown.instrument == program], _INSTRUMENT_COLOURS[index % len(_INSTRUMENT_COLOURS)]
        axes.hlines(
            own.pitch,
            own.onset_s,
            own.offset_s,
            colour,
            linewidth=4.5,
            label=f"Truth, program {program:.0f}" if program else "Truth",
        )
    false = classify(found, truth, rows)
    layers = (
        found[rows] & truth[rows],
        false["octave"] | false["fifth"] | false["other"],
        false["timing"],
        false["semitone"],
    )
    for (label, colour), cells in zip(_MARKS.items(), layers, strict=True):
        pitch, edge = np.nonzero(np.diff(cells.T, axis=1, prepend=False, append=False))
        times_s = (rows.start + edge) * MIREX_FRAME_S
        axes.hlines(
            pitch[::2], times_s[::2], times_s[1::2], colour, linewidth=1.3 if label == "Hit" else 2.6, label=label
        )
        pitches.append(pitch)
    pitch_axis(axes, np.concatenate(pitches))
    axes.set(xlim=(start_s, max(min(start_s + _PLOT_S, len(truth) * MIREX_FRAME_S), start_s + 1)), xlabel="Seconds")
    axes.legend(loc="upper left", bbox_to_anchor=(1, 1), frameon=False, fontsize="small")
    return _as_uri(figure)
