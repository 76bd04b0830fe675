"""What `amt.load` returns."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from itertools import chain, islice
from typing import Any

import numpy as np

from amt.audio import Audio, read_blocks
from amt.decoding import Decoding
from amt.inference.options import Options
from amt.inference.recording import Recording
from amt.inference.result import Result
from amt.inference.scorer import HeadDecoder, Scorer
from amt.inference.stream import Stream
from amt.music.frames import Frames
from amt.music.performance import Performance
from amt.music.pitch import CONCERT_A_HZ


@dataclass(frozen=True)
class Scores:
    """A model's raw output for one recording. `values` has a field for each head; see `amt.inference.scorer`."""

    values: np.ndarray
    frame_s: float
    pitches: range
    duration_s: float
    tuning_hz: float = CONCERT_A_HZ
    tuning_changes: tuple[tuple[float, float], ...] = ()
    head_decoders: Mapping[str, HeadDecoder] = field(default_factory=dict)

    @property
    def heads(self) -> tuple[str, ...]:
        return self.values.dtype.names or ()

    def decode(self, decoding: Decoding) -> Result:
        collector = _Collector(decoding, self.head_decoders, self.frame_s, self.pitches)
        collector.push(self.values)
        return collector.finish(self.duration_s, self.tuning_hz, self.tuning_changes)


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
        recording = Recording(self.scorer, settings)
        source = audio if sample_rate is None else (audio, sample_rate)
        blocks = recording.scores(read_blocks(source, self.signature.sample_rate, salvage=True))
        first = list(islice(blocks, 1))  # which settles `frame_s`
        decoding = settings.adjust(self.decoding)
        collector = _Collector(decoding, self.scorer.head_decoders, recording.frame_s, self.signature.pitches)
        for block in chain(first, blocks):
            collector.push(block)
            if progress:
                progress(recording.duration_s)
        return collector.finish(recording.duration_s, recording.first_hz, recording.changes)

    def scores(self, audio: Audio, **options: Any) -> Scores:
        """The scores that `transcribe` decodes. Audio that is damaged or cut off is refused."""
        recording = Recording(self.scorer, Options(**options))
        blocks = list(recording.scores(read_blocks(audio, self.signature.sample_rate)))
        return Scores(
            values=np.concatenate(blocks) if blocks else np.zeros(1, self.signature.dtype),
            frame_s=recording.frame_s,
            pitches=self.signature.pitches,
            duration_s=recording.duration_s,
            tuning_hz=recording.first_hz,
            tuning_changes=recording.changes,
            head_decoders=self.scorer.head_decoders,
        )

    def stream(self, sample_rate: float, **options: Any) -> Stream:
        """Start transcribing live audio."""
        return Stream(self.scorer, self.decoding, sample_rate, Options(**options))


class _Collector:
    """Decodes notes and Multi-F0 as the scores come. Only heads with a decoder of their own are kept to the end."""

    def __init__(
        self, decoding: Decoding, head_decoders: Mapping[str, HeadDecoder], frame_s: float, pitches: range
    ) -> None:
        self.head_decoders = head_decoders
        self.frame_s = frame_s
        self.pitches = pitches
        self._notes = decoding.notes.collector(frame_s, pitches)
        self._activity = decoding.frames.collector(frame_s, pitches)
        self._kept: dict[str, list[np.ndarray]] = {}

    def push(self, scores: np.ndarray) -> None:
        self._notes.push(scores)
        self._activity.push(scores)
        for name in self.head_decoders:
            self._kept.setdefault(name, []).append(scores[name].copy())

    def finish(self, duration_s: float, tuning_hz: float, tuning_changes: tuple[tuple[float, float], ...]) -> Result:
        notes = self._notes.finish(duration_s)
        activity = self._activity.finish(duration_s)
        found: Performance = Result(notes, activity, duration_s, tuning_hz, tuning_changes)
        for name, blocks in self._kept.items():
            scores = np.concatenate(blocks)
            frames = Frames(np.arange(len(scores)) * self.frame_s, self.frame_s, self.pitches, scores.shape[1])
            found = self.head_decoders[name](scores, frames, found)
        return Result(**vars(found))
