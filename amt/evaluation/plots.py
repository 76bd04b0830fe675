"""The report's pictures, each as a URI that holds its PNG."""

import base64
import io
from collections.abc import Mapping
from itertools import cycle

import matplotlib
import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from amt.evaluation.errors import classify
from amt.formats.picture import pitch_axis
from amt.metrics import Metrics
from amt.metrics.curves import Curve
from amt.music.grid import MIREX_FRAME_S
from amt.music.instruments import NAMES, first_alike
from amt.music.notes import Notes

PLOT_S = 20
_INSTRUMENT_COLOURS = ("#8fbbe0", "#8fd19e", "#c3a6e1", "#8ad9d9", "#c9b79c", "#b5c96a")
_MARKS = {"Hit": "#111111", "False alarm": "#e0318e", "Near miss in time": "#e6b800", "Near miss in pitch": "#f26b0f"}


def precision_recall_plot(curves: Mapping[str, Curve], means: Mapping[str, Metrics]) -> str:
    figure = Figure((7.5, 4), layout="constrained")
    axes = figure.subplots()
    points = []
    for index, (system, scores) in enumerate(means.items()):
        colour = matplotlib.colormaps["tab20"]((2 * index + index // 10) % 20)  # its ten dark colours first
        if system in curves:
            found = curves[system].recall() > 0
            axes.plot(curves[system].recall()[found], curves[system].precision()[found], color=colour)
        points += axes.plot(scores["pooled_frame_recall"], scores["pooled_frame_precision"], "o", color=colour)
    axes.set(xlabel="Recall", ylabel="Precision", xlim=(0, 1.01), ylim=(0, 1.01))
    axes.grid(color="0.9")
    names = [name.encode(errors="replace").decode() for name in means]  # a file's name may not be UTF-8
    for text in figure.legend(points, names, loc="outside right upper", frameon=False).get_texts():
        text.set_parse_math(False)
    return _as_uri(figure)


def error_plot(reference: Notes, truth: np.ndarray, found: np.ndarray) -> str:
    """The truth as wide bars by instrument, and the estimate as thin lines over it; a bare bar is a miss."""
    start_s = max(reference.onset_s[0] - 0.5, 0)
    stop_s = start_s + PLOT_S
    rows = slice(round(start_s / MIREX_FRAME_S), round(stop_s / MIREX_FRAME_S))
    shown = reference[reference.onset_s < stop_s]
    figure = Figure((10.5, 3.8))
    axes = figure.add_axes((0.04, 0.12, 0.78, 0.85))
    _draw_truth(axes, shown)
    _draw_estimate(axes, truth, found, rows)
    pitch_axis(axes, np.append(shown.pitch, np.flatnonzero(found[rows].any(axis=0))))
    end_s = max(min(stop_s, len(truth) * MIREX_FRAME_S), start_s + 1)
    axes.set(xlim=(start_s, end_s), xlabel="Seconds")
    axes.legend(loc="upper left", bbox_to_anchor=(1, 1), frameon=False, fontsize="small")
    return _as_uri(figure)


def _draw_truth(axes: Axes, notes: Notes) -> None:
    programs = first_alike(notes.instrument)
    for program, colour in zip(np.unique(programs), cycle(_INSTRUMENT_COLOURS)):
        own = notes[programs == program]
        label = f"Truth, {NAMES[program].replace('_', ' ')}" if program else "Truth"
        axes.hlines(own.pitch, own.onset_s, own.offset_s, colour, linewidth=4.5, label=label)


def _draw_estimate(axes: Axes, truth: np.ndarray, found: np.ndarray, rows: slice) -> None:
    false = classify(found, truth, rows)
    layers = {
        "Hit": found[rows] & truth[rows],
        "False alarm": false["octave"] | false["fifth"] | false["other"],
        "Near miss in time": false["timing"],
        "Near miss in pitch": false["semitone"],
    }
    for label, cells in layers.items():
        pitch, edge = np.nonzero(np.diff(cells.T, axis=1, prepend=False, append=False))
        times_s = (rows.start + edge) * MIREX_FRAME_S
        width = 1.3 if label == "Hit" else 2.6
        axes.hlines(pitch[::2], times_s[::2], times_s[1::2], _MARKS[label], linewidth=width, label=label)


def _as_uri(figure: Figure) -> str:
    buffer = io.BytesIO()
    figure.savefig(buffer, format="png", dpi=110)
    return "data:image/png;base64," + base64.b64encode(buffer.getvalue()).decode()
