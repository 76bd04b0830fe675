"""What `amt.load` returns."""

from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from itertools import chain, islice
from typing import Any

import numpy as np

from amt.audio import Audio, read_blocks
from amt.decoding import Decoding
from amt.inference.options import Options
from amt.inference.pieces import Pieces
from amt.inference.result import Result
from amt.inference.scorer import Scorer
from amt.inference.stream import Stream


@dataclass(frozen=True)
class Scores:
    """A model's raw output for one recording: `values` is `[frames, heads, pitches]`, between 0 and 1."""

    values: np.ndarray
    frame_s: float
    pitches: range
    duration_s: float
    tuning_hz: float
    tuning_changes: tuple[tuple[float, float], ...] = ()

    def decode(self, decoding: Decoding) -> Result:
        collectors = _collect([self.values], decoding, self.frame_s, self.pitches)
        notes, activity = (collector.finish(self.duration_s) for collector in collectors)
        return Result(notes, activity, self.duration_s, self.tuning_hz, self.tuning_changes)


class Transcriber:
    def __init__(self, scorer: Scorer, decoding: Decoding) -> None:
        self.scorer = scorer
        self.decoding = decoding
        self.signature = scorer.signature

    def transcribe(
        self,
        audio: Audio | Any,
        sample_rate: float | None = None,
        *,
        progress: Callable[[float], object] | None = None,
        **options: Any,
    ) -> Result:
        """Find the notes in a path, a file object or (array or tensor, sample rate), in constant memory.

        `options` are the fields of `amt.Options`. `progress` is called with the seconds of audio done so far.
        A file that is damaged or cut off gives the notes that it holds, and an `AmtWarning` names what is missing.
        """
        settings = Options(**options)
        pieces = Pieces(self.scorer, settings)
        source = audio if sample_rate is None else (audio, sample_rate)
        blocks = pieces.scores(read_blocks(source, self.signature.sample_rate, salvage=True))
        first = list(islice(blocks, 1))  # which settles `frame_s`

        def reported() -> Iterator[np.ndarray]:
            for block in chain(first, blocks):
                yield block
                if progress:
                    progress(pieces.duration_s)

        collectors = _collect(reported(), settings.adjust(self.decoding), pieces.frame_s, self.signature.pitches)
        notes, activity = (collector.finish(pieces.duration_s) for collector in collectors)
        return Result(notes, activity, pieces.duration_s, pieces.first_hz, pieces.changes)

    def scores(self, audio: Audio, **options: Any) -> Scores:
        """The scores that `transcribe` decodes. Audio that is damaged or cut off is refused."""
        pieces = Pieces(self.scorer, Options(**options))
        blocks = list(pieces.scores(read_blocks(audio, self.signature.sample_rate)))
        nothing = np.zeros((1, len(self.signature.heads), len(self.signature.pitches)), dtype=np.float32)
        values = np.concatenate(blocks or [nothing])
        pitches = self.signature.pitches
        return Scores(values, pieces.frame_s, pitches, pieces.duration_s, pieces.first_hz, pieces.changes)

    def stream(self, sample_rate: float, **options: Any) -> Stream:
        """Start transcribing live audio."""
        return Stream(self.scorer, self.decoding, sample_rate, Options(**options))


def _collect(blocks: Iterable[np.ndarray], decoding: Decoding, frame_s: float, pitches: range) -> list[Any]:
    """The collectors of the notes and of Multi-F0, once they have taken all the scores."""
    collectors = [decoder.collector(frame_s, pitches) for decoder in (decoding.notes, decoding.frames)]
    for scores in blocks:
        for collector in collectors:
            collector.push(scores)
    return collectors
