"""A transcription, which can save and draw itself."""

import io
import math
import os
from dataclasses import dataclass
from functools import partial
from typing import TYPE_CHECKING, Any, BinaryIO

from amt.errors import AmtError
from amt.formats import File, read_notes, save_performance
from amt.formats.picture import piano_roll
from amt.music.notes import Notes
from amt.music.performance import Performance

if TYPE_CHECKING:
    from matplotlib.figure import Figure


@dataclass(frozen=True)
class Result(Performance):
    """What was found in a recording. Pitches are the keys played, and files that hold Hz give the frequencies heard."""

    def save(self, path: File, format: str | None = None, **options: Any) -> None:
        """Write a file, by default in the format that its name ends in. `options` are `amt.save_performance`'s."""
        save_performance(self, path, format, **options)

    def write(self, file: BinaryIO, format: str, **options: Any) -> None:
        """`save`, to an open file."""
        self.save(file, format, **options)

    def plot(
        self,
        reference: Notes | Performance | str | os.PathLike[str] | None = None,
        *,
        start_s: float = 0.0,
        stop_s: float | None = None,
    ) -> Figure:
        """A piano roll, which a notebook shows. A reference is drawn as wider, grey bars behind the notes."""
        truth = None if reference is None else _notes_of(reference)
        if stop_s is None:
            stop_s = max(self.end_s, truth.end_s if truth else 0.0, start_s + 0.1)
        if not -math.inf < start_s < stop_s < math.inf:
            raise AmtError(f"start_s must lie before stop_s, not at {start_s} and {stop_s}")
        figure = piano_roll(self, truth, [start_s, stop_s], width_inches=11)
        # A notebook shows a plain figure only once pyplot is in use.
        vars(figure)["_repr_png_"] = partial(_as_png, figure)
        return figure

    def _repr_png_(self) -> bytes:
        return _as_png(self.plot())


def _notes_of(reference: Notes | Performance | str | os.PathLike[str]) -> Notes:
    if isinstance(reference, Performance):
        return reference.notes
    return reference if isinstance(reference, Notes) else read_notes(reference)


def _as_png(figure: Figure) -> bytes:
    file = io.BytesIO()
    figure.savefig(file, format="png")
    return file.getvalue()
