"""Notes as a piano roll."""

from typing import TYPE_CHECKING, BinaryIO

import numpy as np

from amt.formats.base import Format, WriteOptions, check_pitches, check_times
from amt.music.notes import Notes
from amt.music.performance import Performance

if TYPE_CHECKING:
    from matplotlib.axes import Axes
    from matplotlib.collections import PolyCollection
    from matplotlib.figure import Figure


def pitch_axis(axes: "Axes", pitches: np.ndarray) -> None:
    """Fit the vertical axis to the pitches, and name each C."""
    low = pitches.min() - 3 if len(pitches) else 48
    high = pitches.max() + 3 if len(pitches) else 72
    axes.set_yticks(range(0, 128, 12), [f"C{octave}" for octave in range(-1, 10)])
    axes.set_ylim(low, max(high, low + 13))
    axes.grid(axis="y", color="0.88", linewidth=0.6)
    axes.set_axisbelow(True)


def piano_roll(notes: Notes, reference: Notes | None, start_s: float, stop_s: float, width_inches: float) -> "Figure":
    """Notes over a reference's wider, grey bars, or without one coloured by velocity where that is known."""
    from matplotlib.figure import Figure

    figure = Figure((width_inches, 4.5), dpi=110, layout="constrained")
    axes = figure.subplots()
    truth = (reference or Notes()).between(start_s, stop_s)
    notes = notes.between(start_s, stop_s)
    behind = axes.add_collection(_bars(truth, height=1.0, colour="0.78"))
    bars = axes.add_collection(_bars(notes, height=0.9 if reference is None else 0.45, colour="#31688e"))
    if reference is not None:
        figure.legend([behind, bars], ["Reference", "Found"], loc="outside upper right", ncols=2, frameon=False)
    elif notes.velocity.any():
        bars.set(array=notes.velocity, cmap="viridis_r", clim=(20, 120))
        figure.colorbar(bars, label="Velocity", pad=0.01, fraction=0.03)
    pitch_axis(axes, np.append(truth.pitch, notes.pitch))
    axes.set(xlim=(start_s, stop_s), xlabel="Seconds")
    return figure


def _bars(notes: Notes, height: float, colour: str) -> "PolyCollection":
    from matplotlib.collections import PolyCollection

    times_s = np.stack([notes.onset_s, notes.offset_s, notes.offset_s, notes.onset_s], axis=1)
    pitches = notes.pitch[:, None] + np.array([-0.5, -0.5, 0.5, 0.5]) * height
    corners = np.stack([times_s, pitches], axis=2)
    return PolyCollection(list(corners), facecolors=colour, edgecolors="white", linewidths=0.3)


def write_piano_roll(performance: Performance, file: BinaryIO, options: WriteOptions) -> None:
    check_times(performance)
    check_pitches(performance.notes)
    duration_s = max(performance.end_s, 0.1)
    width_inches = float(np.clip(duration_s / 3, 9, 80))
    piano_roll(performance.notes, None, 0.0, duration_s, width_inches).savefig(file, format="png")


FORMATS = [Format("png", ".roll.png", write=write_piano_roll, other_suffixes=(".png",))]
