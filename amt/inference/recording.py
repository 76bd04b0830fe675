"""Scoring a recording whose pieces may differ in concert pitch."""

from collections.abc import Iterable, Iterator
from itertools import groupby

import numpy as np

from amt.audio.samples import resample_blocks
from amt.inference.chunks import Chunks
from amt.inference.concert_pitch import follow_concert_pitch
from amt.inference.options import Options
from amt.inference.scorer import Scorer
from amt.music.grid import interpolate
from amt.music.pitch import CONCERT_A_HZ


class Recording:
    """Scores each piece at its own concert pitch, on one grid of frames `frame_s` apart, which is the first piece's.

    The attributes are filled in as the scores are taken; `frame_s` is known from the first block on.
    """

    def __init__(self, scorer: Scorer, options: Options) -> None:
        self._scorer = scorer
        self._options = options
        self.frame_s = scorer.signature.frame_s
        self.duration_s = 0.0
        self._found: list[tuple[float, float]] = []  # without an opening of hum or talk, which has no concert pitch
        self._frames = 0

    @property
    def first_hz(self) -> float:
        return self._found[0][1] if self._found else CONCERT_A_HZ

    @property
    def changes(self) -> tuple[tuple[float, float], ...]:
        """The start in seconds and the concert pitch in Hz of each later piece."""
        return tuple(self._found[1:])

    def scores(self, blocks: Iterable[np.ndarray]) -> Iterator[np.ndarray]:
        """Blocks of scores for blocks of samples at the model's rate."""
        rate = self._scorer.signature.sample_rate
        given_hz = self._options.tuning_hz
        tuned = ((given_hz, block) for block in blocks) if given_hz else follow_concert_pitch(blocks, rate)
        for hz, piece in groupby(tuned, key=lambda pair: pair[0]):
            start_s = self.duration_s
            if hz or self._found:
                self._found.append((start_s, hz or CONCERT_A_HZ))
            chunks = Chunks(self._scorer, self._options, hz or CONCERT_A_HZ)
            scores = chunks.over(resample_blocks((block for _, block in piece), rate, chunks.sample_rate))
            if self._frames:
                scores = self._regrid(scores, start_s, chunks.frame_s)
            else:
                self.frame_s = chunks.frame_s
            for block in scores:
                self._frames += len(block)
                self.duration_s = start_s + chunks.duration_s
                yield block
            self.duration_s = start_s + chunks.duration_s

    def _regrid(self, blocks: Iterable[np.ndarray], start_s: float, frame_s: float) -> Iterator[np.ndarray]:
        """A later piece's scores, whose frames lie `frame_s` apart from `start_s`, read at the grid's times."""
        last: list[np.ndarray] = []
        for block in blocks:
            scores = np.concatenate([*last, block])
            end_s = start_s + (len(scores) - 1) * frame_s
            times_s = np.arange(self._frames, int(end_s / self.frame_s) + 1) * self.frame_s
            rows = interpolate(scores.view(np.float32).reshape(len(scores), -1), frame_s, (times_s - start_s).clip(0))
            if len(rows):
                yield self._scorer.signature.named([rows])
            last = [scores[-1:]]
            start_s = end_s
