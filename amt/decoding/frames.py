"""Multi-F0 decoding (thesis 3.2.5): smooth the frame scores, then apply a threshold.

Every smoother leaves the threshold for last, so one pass over the scores rates all thresholds.
"""

from dataclasses import dataclass, replace

import numpy as np

from amt.decoding.signals import crossing, delayed, fill_gaps, lower_odds, prune, where
from amt.decoding.windows import Window, Windows
from amt.errors import AmtError
from amt.music.notes import Notes

_HMM_CONTEXT_S = 2.0


@dataclass(frozen=True)
class FrameDecoder:
    """`threshold` is one number or one for each pitch. The other settings are off at 0."""

    threshold: float | list[float] = 0.5
    median_s: float = 0.0
    """The width of a median filter."""
    gap_s: float = 0.0
    """Gaps up to this long are filled."""
    prune_s: float = 0.0
    """Runs up to this long are removed."""
    hmm_switch: float = 0.0
    """The chance in each frame that a two-state hidden Markov model changes state."""

    def __post_init__(self) -> None:
        thresholds = np.asarray(self.threshold)
        if not (np.all((thresholds > 0) & (thresholds < 1)) and 0 <= self.hmm_switch <= 0.5):
            raise AmtError("decoder: thresholds lie between 0 and 1, and hmm_switch between 0 and 0.5")
        if not all(0 <= seconds <= 2 for seconds in (self.median_s, self.gap_s, self.prune_s)):
            raise AmtError("decoder: median_s, gap_s and prune_s lie between 0 and 2 seconds")

    def more_sensitive(self, factor: float) -> FrameDecoder:
        return replace(self, threshold=lower_odds(self.threshold, factor))

    def context_frames(self, frame_s: float) -> int:
        return 4 + round((self.median_s + self.gap_s + self.prune_s + _HMM_CONTEXT_S * bool(self.hmm_switch)) / frame_s)

    def collector(self, frame_s: float, pitches: range) -> RunCollector:
        return RunCollector(self, frame_s, pitches)

    def smooth(self, scores: np.ndarray, frame_s: float) -> np.ndarray:
        """`[frames, pitches]` to the same."""
        if reach := round(self.median_s / frame_s / 2):
            neighbours = [delayed(scores, frames) for frames in range(-reach, reach + 1)]
            scores = np.partition(neighbours, reach, axis=0)[reach]
        if self.hmm_switch:
            scores = _posterior(scores, self.hmm_switch)
        return prune(fill_gaps(scores, round(self.gap_s / frame_s)), round(self.prune_s / frame_s))


def _posterior(scores: np.ndarray, switch: float) -> np.ndarray:
    """The forward-backward algorithm in odds, taking a score's odds as its frame's likelihood ratio."""
    evidence = scores.clip(1e-6, 1 - 1e-6).astype(float)
    evidence /= 1 - evidence
    both = np.stack([evidence, evidence[::-1]], axis=1)
    predicted = np.ones_like(both)
    for frame in range(1, len(both)):
        odds = predicted[frame - 1] * both[frame - 1]
        predicted[frame] = (odds * (1 - switch) + switch) / (odds * switch + 1 - switch)
    odds = predicted[:, 0] * evidence * predicted[::-1, 1]
    return (odds / (1 + odds)).astype(np.float32)


class RunCollector:
    """Collects the stretches in which a pitch's smoothed score, joined by straight lines, is over the threshold."""

    def __init__(self, decoder: FrameDecoder, frame_s: float, pitches: range) -> None:
        self.decoder = decoder
        self.frame_s = frame_s
        self.pitches = pitches
        context = decoder.context_frames(frame_s)
        self._windows = Windows(context, context)
        self._edges = [np.zeros((2, 0))]
        self._sounding = np.zeros(len(pitches), dtype=bool)

    def push(self, scores: np.ndarray) -> None:
        for window in self._windows.push(scores["frame"]):
            self._scan(window)

    def finish(self, duration_s: float) -> Notes:
        for window in self._windows.flush():
            self._scan(window)
        unended = np.flatnonzero(self._sounding)
        time_s, column = np.concatenate([*self._edges, np.stack([np.full(len(unended), np.inf), unended])], axis=1)
        order = np.argsort(column, kind="stable")  # within a pitch, rises and falls alternate
        rises = order[0::2]
        falls = order[1::2]
        return Notes.from_columns(time_s[rises], time_s[falls], column[rises] + self.pitches.start).clip(duration_s)

    def _scan(self, window: Window) -> None:
        scores = self.decoder.smooth(window.data, self.frame_s)
        threshold = np.asarray(self.decoder.threshold)
        active = scores >= threshold
        frame, column = where(active != delayed(active, 1), window.keep)
        times_s = (window.first_frame + crossing(scores, threshold, frame, column)) * self.frame_s
        self._edges.append(np.stack([times_s, column]))
        self._sounding ^= np.bincount(column, minlength=len(self.pitches)) % 2 == 1
