"""Cutting a stream into overlapping windows, so that work on it has no seams and needs constant memory."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np


class Window(NamedTuple):
    data: np.ndarray
    first_frame: int
    """The frame at which `data` starts, counted from the start of the stream."""
    keep: slice
    """The frames of `data` that this window answers for; the others are context."""


class Windows:
    """Each frame is kept by exactly one window, with `past` frames before it and `future` after where they exist.

    A frame is `unit` items of the stream. Windows keep from `least` to `most` frames, and the last one the rest.
    """

    def __init__(self, past: int, future: int, least: int = 1, most: int = 4096, unit: int = 1) -> None:
        self.past = past
        self.future = future
        self.least = least
        self.most = most
        self.unit = unit
        self._blocks: list[np.ndarray] = []
        self._items = 0  # in those blocks
        self._first_frame = 0  # of those blocks
        self._kept_frames = 0  # by the windows so far

    def push(self, block: np.ndarray) -> Iterator[Window]:
        self._blocks.append(block)
        self._items += len(block)
        while self._ready_frames() >= self.least:
            data = np.concatenate(self._blocks) if len(self._blocks) > 1 else self._blocks[0]
            start = self._kept_frames - self._first_frame
            stop = start + min(self._ready_frames(), self.most)
            window = Window(data[: (stop + self.future) * self.unit], self._first_frame, slice(start, stop))
            dropped = max(stop - self.past, 0)
            self._blocks = [data[dropped * self.unit :]]
            self._items = len(self._blocks[0])
            self._kept_frames = self._first_frame + stop
            self._first_frame += dropped
            yield window

    def flush(self) -> Iterator[Window]:
        if self._items:
            start = self._kept_frames - self._first_frame
            yield Window(np.concatenate(self._blocks), self._first_frame, slice(start, None))
        self._blocks = []
        self._items = 0

    def _ready_frames(self) -> int:
        return self._first_frame + self._items // self.unit - self.future - self._kept_frames
