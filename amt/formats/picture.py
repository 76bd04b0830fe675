"""Notes as a piano roll."""

from typing import TYPE_CHECKING, BinaryIO

import numpy as np

from amt.formats.base import Format, WriteOptions, check_pitches, check_times
from amt.music.performance import Performance

if TYPE_CHECKING:
    from matplotlib.axes import Axes


def pitch_axis(axes: "Axes", pitches: np.ndarray) -> None:
    """Fit the vertical axis to the pitches, and name each C."""
    low = pitches.min() - 3 if len(pitches) else 48
    high = pitches.max() + 3 if len(pitches) else 72
    axes.set_yticks(range(0, 128, 12), [f"C{octave}" for octave in range(-1, 10)])
    axes.set_ylim(low, max(high, low + 13))
    axes.grid(axis="y", color="0.88", linewidth=0.6)
    axes.set_axisbelow(True)


def write_piano_roll(performance: Performance, file: BinaryIO, options: WriteOptions) -> None:
    """A PNG, coloured by velocity where that is known."""
    from matplotlib.collections import PolyCollection
    from matplotlib.figure import Figure

    check_times(performance)
    check_pitches(performance.notes)
    notes = performance.notes
    duration_s = performance.end_s
    figure = Figure((float(np.clip(duration_s / 3, 9, 80)), 4.5), layout="constrained")
    axes = figure.subplots()
    corner_times_s = np.stack([notes.onset_s, notes.offset_s, notes.offset_s, notes.onset_s], axis=1)
    corner_pitches = notes.pitch[:, None] + [-0.45, -0.45, 0.45, 0.45]
    corners = np.stack([corner_times_s, corner_pitches], axis=2)
    bars = PolyCollection(
        list(corners), facecolors="#31688e", edgecolors="white", linewidths=0.3, cmap="viridis_r", clim=(20, 120)
    )
    axes.add_collection(bars)
    if notes.velocity.any():
        bars.set_array(notes.velocity)
        figure.colorbar(bars, label="Velocity", pad=0.01, fraction=0.03)
    pitch_axis(axes, notes.pitch)
    axes.set(xlim=(0, max(duration_s, 0.1)), xlabel="Seconds")
    figure.savefig(file, format="png", dpi=110)


FORMATS = [Format("png", ".roll.png", write=write_piano_roll, other_suffixes=(".png",))]
