"""Running a model over a stream of samples, a chunk at a time."""

from collections.abc import Iterable, Iterator

import numpy as np

from amt.decoding.windows import Window, Windows
from amt.inference.options import Options
from amt.inference.scorer import Scorer
from amt.music.pitch import CONCERT_A_HZ


class Chunks:
    """Scores audio at one concert pitch. Chunks overlap by the model's context, so their joins do not show.

    Audio is brought to A = 440 Hz by changing its speed: push samples at `sample_rate`, and frames lie `frame_s` apart.
    """

    def __init__(
        self, scorer: Scorer, options: Options, concert_pitch_hz: float, least_frames: int | None = None
    ) -> None:
        signature = scorer.signature
        self.scorer = scorer
        self.samples = 0
        self.sample_rate = signature.sample_rate * (concert_pitch_hz / CONCERT_A_HZ)
        self.frame_s = signature.hop_samples / self.sample_rate
        pitches = np.array(signature.pitches)
        self._unwanted = (pitches < options.lowest_pitch) | (pitches > options.highest_pitch)
        most = max(round(scorer.chunk_s / signature.frame_s), 1)
        self._windows = Windows(
            signature.past_frames, signature.future_frames, least_frames or most, most, signature.hop_samples
        )

    @property
    def duration_s(self) -> float:
        return self.samples / self.sample_rate

    def push(self, samples: np.ndarray) -> Iterator[np.ndarray]:
        self.samples += len(samples)
        return map(self._score, self._windows.push(samples))

    def flush(self) -> Iterator[np.ndarray]:
        return map(self._score, self._windows.flush())

    def over(self, blocks: Iterable[np.ndarray]) -> Iterator[np.ndarray]:
        for block in blocks:
            yield from self.push(block)
        yield from self.flush()

    def _score(self, window: Window) -> np.ndarray:
        scores = self.scorer(window.data)[window.keep]
        for head in self.scorer.signature.heads:
            scores[head][:, self._unwanted] = 0
        return scores
