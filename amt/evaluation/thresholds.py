"""Finding the Multi-F0 threshold with the best mean MIREX accuracy, in one pass over the pieces."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from amt.decoding.frames import FrameDecoder
from amt.inference.transcriber import Scores
from amt.metrics.curves import THRESHOLDS, Curve
from amt.music.notes import Notes

_NEIGHBOURS = 2  # semitones on each side that share in a pitch's own threshold
_PULL = 2e-7  # towards the common threshold, which decides for pitches that validation rarely plays


class ThresholdSearch:
    """Rates every threshold under each of the `smoothers`."""

    def __init__(self, smoothers: Sequence[FrameDecoder], per_pitch: bool) -> None:
        self.smoothers = smoothers
        self.per_pitch = per_pitch
        self._pieces = 0
        self._accuracy = np.zeros((len(smoothers), len(THRESHOLDS)))
        self._gains: list[Any] = [0.0] * len(smoothers)

    def add(self, scores: Scores, reference: Notes) -> None:
        self._pieces += 1
        for index, smoother in enumerate(self.smoothers):
            smooth = smoother.smooth(scores.values["frame"], scores.frame_s)
            curve = Curve.of(smooth, scores.frame_s, scores.pitches, reference, scores.duration_s)
            accuracy = curve.accuracy()
            self._accuracy[index] += accuracy
            if self.per_pitch:
                # What each pitch adds to this piece's accuracy, to first order about the best single threshold.
                cells = max(curve.true + curve.false_alarms[:, accuracy.argmax()].sum(), 1)
                self._gains[index] += (curve.hits - accuracy.max() * curve.false_alarms) / cells

    def best(self) -> tuple[FrameDecoder, float]:
        """The decoder, and its accuracy with a single threshold."""
        index = int(self._accuracy.max(axis=1).argmax())
        accuracy = self._accuracy[index]
        ties = np.flatnonzero(accuracy == accuracy.max())
        common = ties[len(ties) // 2]
        chosen = self._for_each_pitch(self._gains[index], common) if self.per_pitch else common
        decoder = replace(self.smoothers[index], threshold=THRESHOLDS[chosen].tolist())
        return decoder, float(accuracy.max() / self._pieces)

    def _for_each_pitch(self, gains: np.ndarray, common: int) -> np.ndarray:
        nearby = [gains[max(row - _NEIGHBOURS, 0) : row + _NEIGHBOURS + 1].sum(axis=0) for row in range(len(gains))]
        pull = _PULL * self._pieces * (np.arange(len(THRESHOLDS)) - common) ** 2
        return (np.stack(nearby) + gains - pull).argmax(axis=1)
