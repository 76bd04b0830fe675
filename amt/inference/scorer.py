"""The one interface between inference and a model: samples in, scores out."""

from dataclasses import dataclass
from typing import Protocol

import numpy as np


@dataclass(frozen=True)
class Signature:
    """What a model takes and gives. A frame's scores depend on `past_frames` before it and `future_frames` after."""

    sample_rate: int
    hop_samples: int
    lowest_pitch: int
    highest_pitch: int
    heads: tuple[str, ...]
    past_frames: int
    future_frames: int
    streams: bool

    @property
    def frame_s(self) -> float:
        return self.hop_samples / self.sample_rate

    @property
    def pitches(self) -> range:
        return range(self.lowest_pitch, self.highest_pitch + 1)


class Scorer(Protocol):
    signature: Signature
    chunk_s: float
    """How much audio to score at a time."""
    learned: frozenset[str] | None
    """The fingerprints of the recordings that the model was trained or tuned on, where its file says."""

    def __call__(self, samples: np.ndarray) -> np.ndarray:
        """Mono samples to scores between 0 and 1, `[frames, heads, pitches]`."""
        ...
