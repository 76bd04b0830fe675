"""Notes as a piano roll."""

from typing import BinaryIO

import numpy as np
from matplotlib.axes import Axes
from matplotlib.collections import PolyCollection
from matplotlib.figure import Figure

from amt.music.notes import Notes


def pitch_axis(axes: Axes, pitches: np.ndarray) -> None:
    """Fit the vertical axis to the pitches, and name each C."""
    low, high = (pitches.min() - 3, pitches.max() + 3) if len(pitches) else (48, 72)
    axes.set_yticks(range(0, 128, 12), [f"C{octave}" for octave in range(-1, 10)])
    axes.set_ylim(low, max(high, low + 13))
    axes.grid(axis="y", color="0.88", linewidth=0.6)
    axes.set_axisbelow(True)


def write_piano_roll(file: BinaryIO, notes: Notes, duration_s: float) -> None:
    """A PNG, coloured by velocity where that is known."""
    figure = Figure((float(np.clip(duration_s / 3, 9, 80)), 4.5), layout="constrained")
    axes = figure.subplots()
    corners = np.stack(
        [
            np.stack([notes.onset_s, notes.offset_s, notes.offset_s, notes.onset_s], axis=1),
            notes.pitch[:, None] + [-0.45, -0.45, 0.45, 0.45],
        ],
        axis=2,
    )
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
