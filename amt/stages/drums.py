"""Finding the drum hits of a recording, or that it has no drums.

The network scores each frame for five kinds of drum. A hit is a peak above one half, since training folds each kind's
threshold into the weights. Only the peaks are kept, so memory grows with the hits alone.
"""

from collections.abc import Iterator
from dataclasses import replace

import numpy as np

from amt.decoding.windows import Window, Windows
from amt.inference.options import Options
from amt.inference.scorer import Scorer
from amt.inference.tape import Tape
from amt.music.events import DRUMS, Hits
from amt.music.performance import Performance
from amt.music.table import Column, Table

THRESHOLD = 0.5
OTHER_KEYS = {"snare": (37,), "hi-hat": (46,), "tom": (43, 41, 45), "cymbal": (51, 53, 59)}
"""The side stick, the open hi-hat, the low toms and the ride. Each is told from the rest of its kind."""

_USUAL_KEYS = np.array([keys[0] for keys in DRUMS.values()])
_VARIANT_KEYS = np.array([OTHER_KEYS.get(kind, keys)[0] for kind, keys in DRUMS.items()])
_APART_FRAMES = 2  # a peak is the highest frame within so many
_SURE = 0.9
_LEAST_SURE_HITS = 8
_LEAST_SURE_SHARE = 0.3


class Peaks(Table):
    """Possible hits, with the network's scores at each."""

    time_s = Column()
    kind = Column(whole=True)
    score = Column()
    force = Column()
    variant = Column()
    kit = Column()

    def hits(self) -> Hits:
        keys = np.where(self.variant > 0.5, _VARIANT_KEYS[self.kind], _USUAL_KEYS[self.kind])
        return Hits.from_columns(self.time_s, keys, np.rint(127 * self.force).clip(1, 127))


class DrumStage:
    def __init__(self, scorer: Scorer) -> None:
        self.scorer = scorer

    def __call__(self, performance: Performance, tape: Tape, options: Options) -> Performance:
        return replace(performance, drums=self.hits(tape))

    def hits(self, tape: Tape) -> Hits:
        peaks = self.peaks(tape)
        return peaks.hits() if has_drums(peaks) else Hits()

    def peaks(self, tape: Tape, threshold: float = THRESHOLD) -> Peaks:
        peaks = Peaks.join(self._peaks_in(window, threshold) for window in self._windows(tape))
        return peaks.replace(time_s=peaks.time_s.clip(0, tape.duration_s))

    def _windows(self, tape: Tape) -> Iterator[Window]:
        signature = self.scorer.signature
        frames = max(round(self.scorer.chunk_s / signature.frame_s), 1)
        past = signature.past_frames + _APART_FRAMES
        future = signature.future_frames + _APART_FRAMES
        windows = Windows(past, future, frames, frames, signature.hop_samples)
        for block in tape.blocks():
            yield from windows.push(block)
        yield from windows.flush()

    def _peaks_in(self, window: Window, threshold: float) -> Peaks:
        scores = self.scorer(window.data)
        padded = np.pad(scores["hit"], ((_APART_FRAMES, _APART_FRAMES), (0, 0)))
        around = np.lib.stride_tricks.sliding_window_view(padded, 2 * _APART_FRAMES + 1, axis=0)[window.keep]
        frame, kind = np.nonzero((around.argmax(axis=2) == _APART_FRAMES) & (scores["hit"][window.keep] > threshold))
        before, peak, after = around[frame, kind, _APART_FRAMES - 1 : _APART_FRAMES + 2].T
        frame += window.keep.start
        return Peaks.from_columns(
            time_s=(window.first_frame + frame + _vertex(before, peak, after)) * self.scorer.signature.frame_s,
            kind=kind,
            score=peak,
            force=scores["force"][frame, kind],
            variant=scores["variant"][frame, kind],
            kit=scores["kit"][frame, 0],
        )


def has_drums(peaks: Peaks) -> bool:
    """Decided for the whole piece, since a plectrum or a consonant passes for a hit now and then."""
    sure = np.sum(peaks.kit > _SURE)
    return bool(sure >= _LEAST_SURE_HITS and sure >= _LEAST_SURE_SHARE * len(peaks))


def _vertex(before: np.ndarray, peak: np.ndarray, after: np.ndarray) -> np.ndarray:
    """Where a parabola through three frames' scores is highest, in frames from the middle one."""
    return (after - before) / (2 * (2 * peak - before - after) + 1e-9)
