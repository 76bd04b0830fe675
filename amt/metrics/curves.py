"""Frame metrics at every threshold at once, from histograms of the scores."""

from dataclasses import dataclass

import numpy as np

from amt.music.grid import frame_times, interpolate, piano_roll
from amt.music.notes import Notes

_BINS = 1024
_LOGIT_RANGE = 12.0
_BLOCK_FRAMES = 4096
THRESHOLDS = 1 / (1 + np.exp(_LOGIT_RANGE * (1 - 2 * np.arange(_BINS) / _BINS)))
"""The lower edge of each bin. They are evenly spaced in log odds, to resolve scores near 0 and 1 too."""


@dataclass(frozen=True)
class Curve:
    """At each of `THRESHOLDS`, `hits` and `false_alarms` as `[pitches, thresholds]`. Curves add."""

    hits: np.ndarray
    false_alarms: np.ndarray
    true: int
    """Sounding cells in the reference, those outside the model's range included."""

    @classmethod
    def of(cls, scores: np.ndarray, frame_s: float, pitches: range, reference: Notes, duration_s: float) -> Curve:
        """From frame scores `[frames, pitches]`, read on MIREX's 10 ms grid."""
        times_s = frame_times(max(duration_s, reference.end_s))
        counts = np.zeros(2 * len(pitches) * _BINS, dtype=np.int64)
        true = 0
        for block_s in np.split(times_s, range(_BLOCK_FRAMES, len(times_s), _BLOCK_FRAMES)):
            roll = piano_roll(reference, block_s)
            true += int(np.count_nonzero(roll))
            block_s = block_s[block_s < duration_s]
            # One histogram holds them all: by silent or sounding, then by pitch, then by score.
            bins = _bin_of(interpolate(scores, frame_s, block_s))
            bins += np.arange(len(pitches), dtype=np.int32) * _BINS
            bins += roll[: len(block_s), pitches.start : pitches.stop] * np.int32(len(pitches) * _BINS)
            counts += np.bincount(bins.ravel(), minlength=len(counts))
        false_alarms, hits = counts.reshape(2, len(pitches), _BINS)[..., ::-1].cumsum(axis=2)[..., ::-1]
        return cls(hits, false_alarms, true)

    def __add__(self, other: Curve) -> Curve:
        return Curve(self.hits + other.hits, self.false_alarms + other.false_alarms, self.true + other.true)

    def over_pitches(self) -> Curve:
        return Curve(self.hits.sum(axis=0, keepdims=True), self.false_alarms.sum(axis=0, keepdims=True), self.true)

    def accuracy(self) -> np.ndarray:
        return self.hits.sum(axis=0) / np.maximum(self.true + self.false_alarms.sum(axis=0), 1)

    def precision(self) -> np.ndarray:
        found = (self.hits + self.false_alarms).sum(axis=0)
        return np.where(found > 0, self.hits.sum(axis=0) / np.maximum(found, 1), 1.0)

    def recall(self) -> np.ndarray:
        return self.hits.sum(axis=0) / max(self.true, 1)

    def average_precision(self) -> float:
        """The area under the precision-recall curve, in steps."""
        return float(-np.diff(self.recall(), append=0) @ self.precision())


def _bin_of(scores: np.ndarray) -> np.ndarray:
    scores = scores.clip(1e-7, 1 - 1e-7)
    log_odds = np.log(scores / (1 - scores))
    return (log_odds * (_BINS / 2 / _LOGIT_RANGE) + _BINS / 2).clip(0, _BINS - 1).astype(np.int32)
