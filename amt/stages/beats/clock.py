"""The frames in which the network hears a piece.

It first hears the music as it goes, to tell its tempo. Then it hears it again on a clock that follows that tempo, on
which every piece has about the same number of frames to a beat. So what it knows of bars holds at any speed.
"""

from dataclasses import dataclass
from typing import Self

import numpy as np

FRAME_RATE = 25
BEAT_FRAMES = 16
"""On a clock that follows the tempo."""

_FAR_S = 1e5


@dataclass(frozen=True)
class Clock:
    """Between its knots, frames pass evenly."""

    knots_s: np.ndarray
    knot_frames: np.ndarray
    follows_tempo: bool

    @classmethod
    def even(cls, start_s: float) -> Self:
        knots_s = np.array([-_FAR_S, _FAR_S])
        return cls(start_s + knots_s, knots_s * FRAME_RATE, follows_tempo=False)

    @classmethod
    def following(cls, time_s: np.ndarray, beat_s: np.ndarray, start_s: float) -> Self:
        """From each of the times on, a beat lasts `beat_s`."""
        knots_s = np.concatenate([[time_s[0] - _FAR_S], time_s, [time_s[-1] + _FAR_S]])
        frames = np.append(0, np.cumsum(np.diff(knots_s) / np.append(beat_s[0], beat_s))) * BEAT_FRAMES
        return cls(knots_s, frames - np.interp(start_s, knots_s, frames), follows_tempo=True)

    def frames(self, time_s: np.ndarray | float) -> np.ndarray:
        return np.interp(time_s, self.knots_s, self.knot_frames)

    def seconds(self, frames: np.ndarray | float) -> np.ndarray:
        return np.interp(frames, self.knot_frames, self.knots_s)

    def frame_s(self, frames: np.ndarray) -> np.ndarray:
        """How long each lasts."""
        return self.seconds(frames + 0.5) - self.seconds(frames - 0.5)
