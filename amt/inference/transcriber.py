"""What `amt.load` returns."""

from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from typing import Any

import numpy as np

from amt.audio import Audio, read_blocks
from amt.audio.samples import resample_blocks
from amt.decoding import Decoding
from amt.inference.chunks import Chunks
from amt.inference.concert_pitch import find_tuning
from amt.inference.options import Options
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

    def decode(self, decoding: Decoding) -> Result:
        return _decode([self.values], decoding, self.frame_s, self.pitches, lambda: self.duration_s, self.tuning_hz)


class Transcriber:
    def __init__(self, scorer: Scorer, decoding: Decoding) -> None:
        self.scorer, self.decoding, self.signature = scorer, decoding, scorer.signature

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
        """
        settings = Options(**options)
        chunks, tuning_hz, blocks = self._start(audio if sample_rate is None else (audio, sample_rate), settings)

        def reported() -> Iterator[np.ndarray]:
            for block in blocks:
                yield block
                if progress:
                    progress(chunks.duration_s)

        decoding = settings.adjust(self.decoding)
        return _decode(
            reported(), decoding, chunks.frame_s, self.signature.pitches, lambda: chunks.duration_s, tuning_hz
        )

    def scores(self, audio: Audio, **options: Any) -> Scores:
        """The scores that `transcribe` decodes."""
        chunks, tuning_hz, blocks = self._start(audio, Options(**options))
        nothing = np.zeros((1, len(self.signature.heads), len(self.signature.pitches)), dtype=np.float32)
        values = np.concatenate(list(blocks) or [nothing])
        return Scores(values, chunks.frame_s, self.signature.pitches, chunks.duration_s, tuning_hz)

    def stream(self, sample_rate: float, **options: Any) -> Stream:
        """Start transcribing live audio."""
        return Stream(self.scorer, self.decoding, sample_rate, Options(**options))

    def _start(self, audio: Audio, options: Options) -> tuple[Chunks, float, Iterator[np.ndarray]]:
        rate = self.signature.sample_rate
        blocks = read_blocks(audio, rate)
        tuning_hz, blocks = (options.tuning_hz, blocks) if options.tuning_hz else find_tuning(blocks, rate)
        chunks = Chunks(self.scorer, options, tuning_hz)
        return chunks, tuning_hz, chunks.over(resample_blocks(blocks, rate, chunks.sample_rate))


def _decode(
    blocks: Iterable[np.ndarray],
    decoding: Decoding,
    frame_s: float,
    pitches: range,
    length: Callable[[], float],
    tuning_hz: float,
) -> Result:
    """`length` is asked once the blocks have run out."""
    notes, frames = (decoder.collector(frame_s, pitches) for decoder in (decoding.notes, decoding.frames))
    for scores in blocks:
        notes.push(scores)
        frames.push(scores)
    return Result(notes.finish(length()), frames.finish(length()), length(), tuning_hz)
