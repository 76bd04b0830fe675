"""A performance as a piano roll, with a colour for each part, a lane for the drums, and bar lines."""

import math
import warnings
from collections.abc import Sequence
from itertools import pairwise
from typing import TYPE_CHECKING, BinaryIO

import numpy as np

from amt.formats.base import Format, WriteOptions, check_pitches, check_times
from amt.music.events import DRUMS, Beats, Hits
from amt.music.instruments import MOST_PLAYERS
from amt.music.notes import Notes
from amt.music.performance import Performance, named

if TYPE_CHECKING:
    from matplotlib.axes import Axes
    from matplotlib.collections import PolyCollection
    from matplotlib.figure import Figure

_PLAIN_COLOUR = "#31688e"
_REFERENCE_COLOUR = "0.78"
_PART_COLOURS = (
    *("#0072b2", "#d55e00", "#009e73", "#cc79a7", "#e6ab02", "#6a3d9a", "#56b4e9", "#8c510a", "#b2182b", "#66a61e"),
    *("#17becf", "#f781bf", "#1b1b6f", "#fb9a5b", "#00504b", "#b39ddb", "#7f7f00", "#ff1f5b", "#607d8b", "#80cdc1"),
)
_VELOCITY_COLOURS = "viridis_r"
_VELOCITY_RANGE = (20, 120)
_WHITE_KEYS = {0: "C", 2: "D", 4: "E", 5: "F", 7: "G", 9: "A", 11: "B"}

_SEMITONE_INCHES = 0.1
_LEAST_ROLL_INCHES = 2.6
_DRUM_INCHES = 0.16
_MARGIN_INCHES = 0.6
_LEGEND_ENTRY_INCHES = (1.8, 0.22)  # wide and high
_ROW_S = 40.0
_MOST_ROWS = 8
_MOST_BAR_LINES = 120  # in a row


def write_piano_roll(performance: Performance, file: BinaryIO, options: WriteOptions) -> None:
    """A long piece goes on in further rows. Beyond `_MOST_ROWS` the rows get denser, and the picture no larger."""
    check_times(performance)
    check_pitches(performance.notes)
    duration_s = max(performance.end_s, 0.1)
    rows = min(math.ceil(duration_s / _ROW_S), _MOST_ROWS)
    width_inches = float(np.clip(duration_s / 2, 9, 18))
    figure = piano_roll(performance, None, np.linspace(0, duration_s, rows + 1).tolist(), width_inches)
    with warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Glyph")  # a part's name may be in a script that the font lacks
        figure.savefig(file, format="png")


def piano_roll(
    performance: Performance, reference: Notes | None, edges_s: Sequence[float], width_inches: float
) -> Figure:
    """A row for the time between each two edges. A reference's notes are wider, grey bars behind the others.

    Several parts have a colour each. A single one is coloured by velocity, if that is known and there is no reference.
    """
    from matplotlib.figure import Figure

    notes = performance.notes.between(edges_s[0], edges_s[-1])
    truth = (reference or Notes()).between(edges_s[0], edges_s[-1])
    keys = _keys_around(np.append(truth.pitch, notes.pitch))
    by_velocity = reference is None and len(performance.parts) <= 1 and bool(notes.velocity.any())
    entries = _legend_entries(performance, reference is not None)
    columns = int(width_inches / _LEGEND_ENTRY_INCHES[0])

    has_roll = bool(notes or truth or not performance.drums)
    roll_inches = max(len(keys) * _SEMITONE_INCHES, _LEAST_ROLL_INCHES) * has_roll
    lane_inches = (len(DRUMS) + 1) * _DRUM_INCHES * bool(performance.drums)
    row_inches = roll_inches + lane_inches + _MARGIN_INCHES
    legend_inches = 0.2 + math.ceil(len(entries) / columns) * _LEGEND_ENTRY_INCHES[1]
    figure = Figure((width_inches, legend_inches + (len(edges_s) - 1) * row_inches), dpi=110)

    for row, (start_s, stop_s) in enumerate(pairwise(edges_s)):
        top_inches = legend_inches + row * row_inches
        if has_roll:
            axes = _add_axes(figure, top_inches, roll_inches, (start_s, stop_s))
            _draw_keys(axes, keys)
            _draw_bar_lines(axes, performance.beats)
            axes.add_collection(_bars(truth.between(start_s, stop_s), 1.0, _REFERENCE_COLOUR))
            _draw_notes(axes, notes.between(start_s, stop_s), 0.9 if reference is None else 0.45, by_velocity)
        if performance.drums:
            if has_roll:
                axes.tick_params(labelbottom=False, bottom=False)
            axes = _add_axes(figure, top_inches + roll_inches, lane_inches, (start_s, stop_s))
            _draw_bar_lines(axes, performance.beats)
            _draw_hits(axes, performance.drums.between(start_s, np.nextafter(stop_s, np.inf)))
    axes.set_xlabel("Seconds")
    _add_legend(figure, entries, columns, by_velocity)
    return figure


def pitch_axis(axes: Axes, pitches: np.ndarray) -> None:
    """For a small plot: fit the vertical axis to the pitches, and name each C."""
    keys = _keys_around(pitches)
    axes.set_yticks(range(0, 128, 12), [f"C{octave}" for octave in range(-1, 10)])
    axes.set_ylim(keys[0], keys[-1])
    axes.grid(axis="y", color="0.88", linewidth=0.6)
    axes.set_axisbelow(True)


def _keys_around(pitches: np.ndarray) -> range:
    """More than an octave of them."""
    low = round(pitches.min()) - 2 if len(pitches) else 48
    high = round(pitches.max()) + 2 if len(pitches) else 72
    return range(low, max(high, low + 13) + 1)


def _add_axes(figure: Figure, top_inches: float, height_inches: float, times_s: tuple[float, float]) -> Axes:
    """Placed by inches from the top, so that a semitone is as high in a long piece as in a short one."""
    width, height = figure.get_size_inches()
    left = _MARGIN_INCHES / width
    axes = figure.add_axes((left, 1 - (top_inches + height_inches) / height, 1 - 2.5 * left, height_inches / height))
    axes.set_xlim(times_s)
    axes.tick_params(axis="y", labelsize=7, length=2)
    return axes


def _draw_keys(axes: Axes, keys: range) -> None:
    """A line between semitones and a darker one below each C, black keys shaded, and white ones named."""
    white = [key for key in keys if key % 12 in _WHITE_KEYS]
    black = np.array([key for key in keys if key % 12 not in _WHITE_KEYS])
    start_s, stop_s = axes.get_xlim()
    axes.add_collection(_rectangles(np.full(len(black), start_s), np.full(len(black), stop_s), black, 1.0, "0.95"))
    colours = ["0.88" if key % 12 else "0.55" for key in keys]
    axes.hlines(np.array(keys) - 0.5, start_s, stop_s, colours, linewidth=0.5, zorder=1)
    axes.set_yticks(white, [f"{_WHITE_KEYS[key % 12]}{key // 12 - 1}" for key in white])
    for key, label in zip(white, axes.get_yticklabels(), strict=True):
        label.set_fontweight("normal" if key % 12 else "bold")
    axes.set_ylim(keys[0] - 0.5, keys[-1] + 0.5)


def _draw_bar_lines(axes: Axes, beats: Beats | None) -> None:
    """Unless they are too dense to tell apart."""
    start_s, stop_s = axes.get_xlim()
    lines_s = (beats or Beats()).between(start_s, stop_s).downbeats_s
    if 0 < len(lines_s) <= _MOST_BAR_LINES:
        axes.vlines(lines_s, 0, 1, "0.5", linewidth=0.7, zorder=1, transform=axes.get_xaxis_transform())


def _draw_notes(axes: Axes, notes: Notes, height: float, by_velocity: bool) -> None:
    """Each begins with a dark edge, where there is room for it, so that repeated notes stay apart."""
    bars = _bars(notes, height, [_colour(part) for part in notes.part.tolist()])
    axes.add_collection(bars)
    if by_velocity:
        bars.set(array=notes.velocity, cmap=_VELOCITY_COLOURS, clim=_VELOCITY_RANGE)
    if np.ptp(axes.get_xlim()) <= 2 * _ROW_S:
        axes.vlines(notes.onset_s, notes.pitch - height / 2, notes.pitch + height / 2, "0.1", linewidth=0.5)


def _bars(notes: Notes, height: float, colours: str | list[str]) -> PolyCollection:
    """The notes of a unison share their bar, in stripes, with the first part on top."""
    unison = notes.unison
    stripe = height / np.bincount(unison)[unison]
    place = np.lexsort((notes.part, unison)).argsort() - np.searchsorted(unison, unison)
    middle = notes.pitch + height / 2 - (place + 0.5) * stripe
    return _rectangles(notes.onset_s, notes.offset_s, middle, stripe, colours)


def _rectangles(
    start_s: np.ndarray, stop_s: np.ndarray, middle: np.ndarray, height: np.ndarray | float, colours: str | list[str]
) -> PolyCollection:
    from matplotlib.collections import PolyCollection

    times_s = np.stack([start_s, stop_s, stop_s, start_s], axis=1)
    pitches = middle[:, None] + np.outer(height, [-0.5, -0.5, 0.5, 0.5])
    corners = np.stack([times_s, pitches], axis=2)
    return PolyCollection(list(corners), facecolors=colours, edgecolors="face", linewidths=0.2)


def _draw_hits(axes: Axes, hits: Hits) -> None:
    """A row for each kind, with the kick lowest. A louder hit has a longer stroke."""
    hits = hits.select(hits.kind >= 0)
    reach = 0.1 + 0.35 * np.where(hits.velocity > 0, hits.velocity / 127, 0.7)
    axes.vlines(hits.time_s, hits.kind - reach, hits.kind + reach, "0.15", linewidth=1.0)
    axes.set_yticks(range(len(DRUMS)), [kind.capitalize() for kind in DRUMS])
    axes.set_ylim(-0.8, len(DRUMS) - 0.2)
    axes.grid(axis="y", color="0.88", linewidth=0.5)
    axes.set_axisbelow(True)


def _colour(part: int) -> str:
    return _PART_COLOURS[(part - 1) % len(_PART_COLOURS)] if part else _PLAIN_COLOUR


def _legend_entries(performance: Performance, has_reference: bool) -> list[tuple[str, str]]:
    """Each one's name and colour."""
    entries = [(part.name, _colour(number)) for number, part in enumerate(named(performance.parts)[:MOST_PLAYERS], 1)]
    return [("Reference", _REFERENCE_COLOUR), *(entries or [("Found", _PLAIN_COLOUR)])] if has_reference else entries


def _add_legend(figure: Figure, entries: list[tuple[str, str]], columns: int, by_velocity: bool) -> None:
    """Above the first row, with any scale of velocities to its right."""
    from matplotlib.cm import ScalarMappable
    from matplotlib.patches import Patch

    first = figure.axes[0]
    if by_velocity:
        scale = ScalarMappable(cmap=_VELOCITY_COLOURS)
        scale.set_clim(*_VELOCITY_RANGE)
        inch = 1 / (first.get_position().width * figure.get_figwidth())
        figure.colorbar(scale, first.inset_axes((1 + 0.1 * inch, 0, 0.12 * inch, 1)), label="Velocity")
    if entries:
        patches = [Patch(color=colour, visible=not by_velocity) for _, colour in entries]
        names = [name[:24].encode(errors="replace").decode() for name, _ in entries]
        legend = figure.legend(patches, names, loc="upper center", ncols=columns, frameon=False)
        for text in legend.get_texts():
            text.set_parse_math(False)


FORMATS = [Format("png", ".roll.png", write=write_piano_roll, other_suffixes=(".png",))]
