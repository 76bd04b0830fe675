"""The one interface between inference and a model: samples in, scores out.

Scores are a structured array with a row for each frame and a field for each head, so `scores["onset"]` is
`[frames, pitches]`, and `scores[10:20]` has all heads of those frames.
"""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import Protocol

import numpy as np

from amt.music.frames import Frames
from amt.music.performance import Performance

HeadDecoder = Callable[[np.ndarray, Frames, Performance], Performance]
"""Adds what one head's scores say to what has been found."""


@dataclass(frozen=True)
class Signature:
    """What a model takes and gives. A frame's scores depend on `past_frames` before it and `future_frames` after."""

    sample_rate: int
    hop_samples: int
    lowest_pitch: int
    highest_pitch: int
    heads: tuple[str, ...]
    """Those that run along the pitches."""
    past_frames: int
    future_frames: int
    streams: bool
    other_heads: Mapping[str, int] = field(default_factory=dict)
    """Each with its number of outputs a frame."""

    @property
    def frame_s(self) -> float:
        return self.hop_samples / self.sample_rate

    @property
    def pitches(self) -> range:
        return range(self.lowest_pitch, self.highest_pitch + 1)

    @property
    def widths(self) -> dict[str, int]:
        """Of all heads, in the order in which they lie side by side in a row."""
        return dict.fromkeys(self.heads, len(self.pitches)) | dict(self.other_heads)

    @cached_property
    def dtype(self) -> np.dtype:
        return np.dtype([(name, np.float32, (width,)) for name, width in self.widths.items()])

    def named(self, outputs: Sequence[np.ndarray]) -> np.ndarray:
        """Scores from arrays `[frames, ...]` that hold the heads in that order."""
        rows = np.concatenate([output.reshape(len(output), -1) for output in outputs], axis=1, dtype=np.float32)
        return np.ascontiguousarray(rows).view(self.dtype)[:, 0]


class Scorer(Protocol):
    signature: Signature
    task: str
    """What the model finds: `notes`, or what one of the stages does."""
    chunk_s: float
    """How much audio to score at a time."""
    learned: frozenset[str] | None
    """The fingerprints of the recordings that the model was trained or tuned on, where its file says."""
    head_decoders: Mapping[str, HeadDecoder]
    """Of the heads that bring their own."""

    def __call__(self, samples: np.ndarray, notes: np.ndarray | None = None) -> np.ndarray:
        """Mono samples to scores between 0 and 1. A model that is given notes has a row for each of them instead."""
        ...
