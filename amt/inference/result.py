"""A transcription, which can save and draw itself."""

import io
import math
import os
from dataclasses import dataclass
from functools import partial
from typing import TYPE_CHECKING, BinaryIO

import numpy as np

from amt.errors import AmtError
from amt.formats import File, read_notes, save_performance
from amt.formats.picture import pitch_axis
from amt.music.notes import Notes
from amt.music.performance import Performance

if TYPE_CHECKING:
    from matplotlib.collections import PolyCollection
    from matplotlib.figure import Figure


@dataclass(frozen=True)
class Result(Performance):
    """What was found in a recording. Pitches are the keys played, and files that hold Hz give the frequencies heard."""

    def save(
        self, path: File, format: str | None = None, *, tempo_bpm: float | None = None, instrument: int | None = None
    ) -> None:
        """Write a file, by default in the format that its name ends in. Tempo and instrument are MIDI's."""
        save_performance(self, path, format, tempo_bpm=tempo_bpm, instrument=instrument)

    def write(
        self, file: BinaryIO, format: str, *, tempo_bpm: float | None = None, instrument: int | None = None
    ) -> None:
        """`save`, to an open file."""
        self.save(file, format, tempo_bpm=tempo_bpm, instrument=instrument)

    def plot(
        self,
        reference: Notes | Performance | str | os.PathLike[str] | None = None,
        *,
        start_s: float = 0.0,
        stop_s: float | None = None,
    ) -> "Figure":
        """A piano roll, which a notebook shows. A reference is drawn as wider, grey bars behind the notes."""
        from matplotlib.figure import Figure

        truth = _notes_of(reference)
        if stop_s is None:
            stop_s = max(self.end_s, truth.end_s, start_s + 0.1)
        if not -math.inf < start_s < stop_s < math.inf:
            raise AmtError(f"start_s must lie before stop_s, not at {start_s} and {stop_s}")
        truth = truth.between(start_s, stop_s)
        notes = self.notes.between(start_s, stop_s)

        figure = Figure((11, 4), layout="constrained")
        axes = figure.subplots()
        behind = axes.add_collection(_bars(truth, height=1.0, colour="0.78"))
        bars = axes.add_collection(_bars(notes, height=0.9 if reference is None else 0.45, colour="#31688e"))
        if reference is not None:
            figure.legend([behind, bars], ["Reference", "Found"], loc="outside upper right", ncols=2, frameon=False)
        elif notes.velocity.any():
            bars.set(array=notes.velocity, cmap="viridis_r", clim=(20, 120))
            figure.colorbar(bars, label="Velocity", pad=0.01, fraction=0.03)
        pitch_axis(axes, np.append(truth.pitch, notes.pitch))
        axes.set(xlim=(start_s, stop_s), xlabel="Seconds")
        # A notebook shows a plain figure only once pyplot is in use.
        vars(figure)["_repr_png_"] = partial(_as_png, figure)
        return figure

    def _repr_png_(self) -> bytes:
        return _as_png(self.plot())


def _notes_of(reference: Notes | Performance | str | os.PathLike[str] | None) -> Notes:
    if reference is None:
        return Notes()
    if isinstance(reference, Performance):
        return reference.notes
    return reference if isinstance(reference, Notes) else read_notes(reference)


def _bars(notes: Notes, height: float, colour: str) -> "PolyCollection":
    from matplotlib.collections import PolyCollection

    times_s = np.stack([notes.onset_s, notes.offset_s, notes.offset_s, notes.onset_s], axis=1)
    pitches = notes.pitch[:, None] + np.array([-0.5, -0.5, 0.5, 0.5]) * height
    corners = np.stack([times_s, pitches], axis=2)
    return PolyCollection(list(corners), facecolors=colour, edgecolors="white", linewidths=0.3)


def _as_png(figure: "Figure") -> bytes:
    file = io.BytesIO()
    figure.savefig(file, format="png", dpi=110)
    return file.getvalue()
