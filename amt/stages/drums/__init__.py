"""Finding the drum hits of a recording, or that it has no drums.

The network scores each frame for five kinds of drum. A hit is a peak of those scores that is likely, once the bars
like its own have had their say. Only the peaks are kept, so memory grows with the hits alone.
"""

from collections.abc import Iterable, Iterator
from dataclasses import replace

import numpy as np

from amt.decoding.windows import Window, Windows
from amt.inference.options import Options
from amt.inference.scorer import Scorer
from amt.inference.tape import Tape
from amt.music.events import Hits
from amt.music.performance import Performance
from amt.stages.drums import repeats
from amt.stages.drums.accents import with_accents
from amt.stages.drums.masking import without_masked_guesses
from amt.stages.drums.peaks import Peaks, peaks_in

THRESHOLD = 0.5
"""Of a peak's score. Training on recordings folds each kind's own threshold into the weights."""

_LIKELY_KIT = 0.7
_PLAIN_HIT = 0.9
_REPEATED = 0.3  # the support of a hit that comes again
_LEAST_SURE_HITS = 4
_LEAST_SURE_SHARE = 0.35


class DrumStage:
    def __init__(self, scorer: Scorer) -> None:
        self.scorer = scorer

    def __call__(self, performance: Performance, tape: Tape, options: Options) -> Performance:
        return replace(performance, drums=self.hits(tape, options.has_drums))

    def hits(self, tape: Tape, told_of_drums: bool = False) -> Hits:
        peaks = without_masked_guesses(self.peaks(tape))
        return with_accents(peaks, tape).hits() if told_of_drums or has_drums(peaks) else Hits()

    def peaks(self, tape: Tape, threshold: float = THRESHOLD) -> Peaks:
        frames = 32 * repeats.BLOCK_FRAMES
        windows = _cut(self._scores(tape), Windows(repeats.CONTEXT_FRAMES, repeats.CONTEXT_FRAMES, frames, frames))
        peaks = Peaks.join(peaks_in(window, self.scorer.signature.frame_s, threshold) for window in windows)
        return peaks.replace(time_s=peaks.time_s.clip(0, tape.duration_s))

    def _scores(self, tape: Tape) -> Iterator[np.ndarray]:
        signature = self.scorer.signature
        frames = max(round(self.scorer.chunk_s / signature.frame_s), 1)
        windows = Windows(signature.past_frames, signature.future_frames, frames, frames, signature.hop_samples)
        for window in _cut(tape.blocks(), windows):
            yield self.scorer(window.data)[window.keep]


def has_drums(peaks: Peaks) -> bool:
    """Decided for the whole piece, since a plectrum or a breath on the microphone passes for a hit now and then.

    Those are seldom plain, and seldom come again in the same place of another bar.
    """
    sure = np.sum((peaks.kit > _LIKELY_KIT) & ((peaks.support > _REPEATED) | (peaks.score > _PLAIN_HIT)))
    return bool(sure >= _LEAST_SURE_HITS and sure >= _LEAST_SURE_SHARE * len(peaks))


def _cut(blocks: Iterable[np.ndarray], windows: Windows) -> Iterator[Window]:
    for block in blocks:
        yield from windows.push(block)
    yield from windows.flush()
