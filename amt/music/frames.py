"""Drawing events onto a network's frames, which is how targets are made."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike

from amt.music.grid import spans

PEAK_REACH_FRAMES = 1.5
"""A moment's target is a triangle of this half-width, so three frames tell where between them it fell."""


@dataclass(frozen=True)
class Frames:
    """The times at which a head has outputs, and how many it has at each. Drawings are `[frames, width]`.

    The times rise, but may jump: in training, all of a batch's excerpts lie on one clock, far apart.
    Events whose column is out of range are not drawn.
    """

    times_s: np.ndarray
    frame_s: float
    pitches: range
    width: int

    def column(self, pitch: np.ndarray) -> np.ndarray:
        """For a head along the pitches."""
        return np.rint(pitch).astype(int) - self.pitches.start

    def cover(self, start_s: np.ndarray, stop_s: np.ndarray, column: ArrayLike = 0) -> np.ndarray:
        """The share of each frame that lies within one of the spans."""
        half_s = self.frame_s / 2
        span, frame, cell = self._cells(start_s - half_s, stop_s + half_s, column)
        time_s = self.times_s[frame]
        overlap_s = np.minimum(stop_s[span], time_s + half_s) - np.maximum(start_s[span], time_s - half_s)
        drawing = self._blank()
        np.add.at(drawing, cell, (overlap_s / self.frame_s).astype(np.float32))
        drawing[cell] = drawing[cell].clip(0, 1)
        return drawing.reshape(-1, self.width)

    def peaks(self, times_s: np.ndarray, column: ArrayLike = 0) -> np.ndarray:
        """A triangle of height 1 at each time."""
        reach_s = PEAK_REACH_FRAMES * self.frame_s
        event, frame, cell = self._cells(times_s - reach_s, times_s + reach_s, column)
        height = 1 - np.abs(self.times_s[frame] - times_s[event]) / reach_s
        drawing = self._blank()
        np.maximum.at(drawing, cell, height.astype(np.float32))
        return drawing.reshape(-1, self.width)

    def values(self, times_s: np.ndarray, values: np.ndarray, column: ArrayLike = 0) -> np.ndarray:
        """Each event's value in the frames under its peak, and 0 elsewhere."""
        reach_s = PEAK_REACH_FRAMES * self.frame_s
        event, _, cell = self._cells(times_s - reach_s, times_s + reach_s, column)
        drawing = self._blank()
        drawing[cell] = values[event]
        return drawing.reshape(-1, self.width)

    def _blank(self) -> np.ndarray:
        return np.zeros(len(self.times_s) * self.width, dtype=np.float32)

    def _cells(self, start_s: np.ndarray, stop_s: np.ndarray, column: ArrayLike) -> tuple[np.ndarray, ...]:
        """For every frame within each span: which span, which frame, and its place in a flat drawing."""
        columns = np.broadcast_to(column, start_s.shape)
        first = np.searchsorted(self.times_s, start_s)
        last = np.where((columns >= 0) & (columns < self.width), np.searchsorted(self.times_s, stop_s), 0)
        span, frame = spans(first, last)
        return span, frame, frame * self.width + columns[span]
