"""Running the network over a whole piece."""

import math
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from amt.inference.scorer import Scorer
from amt.stages.beats.clock import Clock
from amt.stages.beats.cues import Music, cues

_WINDOW_FRAMES = 768
_HOP_FRAMES = 512
_MARGIN_S = 0.5
_OTHERS_SHARE = 0.35


class Hearing(NamedTuple):
    clock: Clock
    outputs: np.ndarray
    """For each of its frames."""

    def at(self, times_s: np.ndarray) -> np.ndarray:
        return self.outputs[self.clock.frames(times_s).round().astype(int).clip(0, len(self.outputs) - 1)]

    def heed(self, other: Hearing) -> None:
        """Blend in what another hearing says of beats and downbeats."""
        frames = other.clock.frames(self.clock.seconds(np.arange(len(self.outputs))))
        for name in ("beat", "downbeat"):
            theirs = np.interp(frames, np.arange(len(other.outputs)), other.outputs[name][:, 0])
            self.outputs[name][:, 0] += _OTHERS_SHARE * (theirs - self.outputs[name][:, 0])


@dataclass(frozen=True)
class Listener:
    scorer: Scorer
    music: Music
    start_s: float
    stop_s: float
    metre: int | None
    """Which of `METRES` it is told."""

    def as_it_goes(self) -> Hearing:
        return self._hear(Clock.even(self.start_s - _MARGIN_S))

    def in_time(self, beat_s: np.ndarray) -> Hearing:
        """Given how long a beat is in each second of `as_it_goes`. The last length holds to the end."""
        first_s = self.start_s - _MARGIN_S
        return self._hear(Clock.following(first_s + np.arange(len(beat_s)), beat_s, first_s))

    def _hear(self, clock: Clock) -> Hearing:
        """Windows overlap, and each counts most in its middle."""
        signature = self.scorer.signature
        count = int(clock.frames(self.stop_s + _MARGIN_S)) + 1
        length = min(count, _WINDOW_FRAMES)
        taper = np.hanning(length + 2)[1:-1, None].astype(np.float32)
        totals = np.zeros((count, sum(signature.widths.values())), np.float32)
        weights = np.zeros((count, 1), np.float32)
        windows = math.ceil((count - length) / _HOP_FRAMES) + 1
        for start in np.linspace(0, count - length, windows).round().astype(int).tolist():
            outputs = self.scorer(cues(self.music, clock, range(start, start + length), self.metre))
            totals[start : start + length] += taper * outputs[:, None].view(np.float32)
            weights[start : start + length] += taper
        totals /= weights
        return Hearing(clock, totals.view(signature.dtype)[:, 0])
