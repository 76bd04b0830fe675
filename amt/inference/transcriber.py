"""What `amt.load` returns."""

from collections.abc import Callable, Iterable, Iterator, Mapping
from dataclasses import dataclass, field, replace
from itertools import chain, islice
from typing import Any, Protocol

import numpy as np

from amt.audio import Audio, read_at_rates, read_blocks
from amt.decoding import Decoding
from amt.inference.options import STAGES, Options
from amt.inference.recording import Recording
from amt.inference.result import Result
from amt.inference.scorer import HeadDecoder, Scorer
from amt.inference.stream import Stream
from amt.inference.tape import SAMPLE_RATE, Tape
from amt.music.frames import Frames
from amt.music.notes import Notes
from amt.music.performance import Performance, named
from amt.music.pitch import CONCERT_A_HZ

Progress = Callable[[float], object]


class Stage(Protocol):
    """Adds what it hears on the tape to what has been found; see `amt.stages`."""

    scorer: Scorer

    def __call__(self, performance: Performance, tape: Tape, options: Options) -> Performance: ...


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
    """A note model, and the stages that follow it. `stages` has what builds each, when it first runs."""

    def __init__(
        self, scorer: Scorer, decoding: Decoding, stages: Mapping[str, Callable[[], Stage]] | None = None
    ) -> None:
        self.scorer = scorer
        self.decoding = decoding
        self.signature = scorer.signature
        self._builders = dict(stages or {})
        self._stages: dict[str, Stage] = {}

    def transcribe(
        self,
        audio: Audio | Any,
        sample_rate: float | None = None,
        *,
        progress: Progress | None = None,
        **options: Any,
    ) -> Result:
        """Find the notes, parts, drums, beats and key in a path, a file object or (array or tensor, sample rate).

        `options` are the fields of `amt.Options`. `progress` is called with the seconds of audio done so far.
        A file that is damaged or cut off gives the notes that it holds, and an `AmtWarning` names what is missing.
        """
        settings = Options(**options)
        source = audio if sample_rate is None else (audio, sample_rate)
        with Tape() as tape:
            if "notes" in settings.find:
                blocks = self._listen(source, tape if self.stages_for(settings) else None, salvage=True)
                found = self._notes(blocks, settings, progress)
            else:
                found = _without_notes(source, tape, progress)
            return self.run_stages(found, tape, settings)

    def scores(self, audio: Audio, *, tape: Tape | None = None, **options: Any) -> Scores:
        """The scores that `transcribe` decodes. Audio that is damaged or cut off is refused.

        A `tape` is filled on the way, for `run_stages`.
        """
        recording = Recording(self.scorer, Options(**options))
        blocks = list(recording.scores(self._listen(audio, tape, salvage=False)))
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

    def stages_for(self, options: Options) -> dict[str, Stage]:
        """Those that these options ask for, by name and in their order."""
        names = [name for name in STAGES if name in options.find and name in self._builders]
        for name in names:
            if name not in self._stages:
                self._stages[name] = self._builders[name]()
        return {name: self._stages[name] for name in names}

    def run_stages(self, notes: Performance, tape: Tape, options: Options) -> Result:
        """Add the drums, parts and beats to what the note model found on a tape, unless its own heads found them."""
        is_found = {
            "drums": notes.drums is not None,
            "parts": bool(notes.parts) and not options.parts,
            "beats": notes.beats is not None and not options.hints,
        }
        found = notes
        for name, stage in self.stages_for(options).items():
            if not is_found[name]:
                found = stage(found, tape, options)
        return Result(**vars(replace(found, parts=named(found.parts))))

    def _listen(self, audio: Audio, tape: Tape | None, salvage: bool) -> Iterator[np.ndarray]:
        """Blocks at the note model's rate. The tape gets its own from the same reading, so a pipe will do."""
        rate = self.signature.sample_rate
        for blocks in read_at_rates(audio, [rate] if tape is None else [rate, SAMPLE_RATE], salvage=salvage):
            if tape is not None:
                tape.append(blocks[SAMPLE_RATE])
            yield blocks[rate]

    def _notes(self, samples: Iterable[np.ndarray], options: Options, progress: Progress | None) -> Result:
        recording = Recording(self.scorer, options)
        blocks = recording.scores(samples)
        first = list(islice(blocks, 1))  # which settles `frame_s`
        decoding = options.adjust(self.decoding)
        collector = _Collector(decoding, self.scorer.head_decoders, recording.frame_s, self.signature.pitches)
        for block in chain(first, blocks):
            collector.push(block)
            if progress:
                progress(recording.duration_s)
        return collector.finish(recording.duration_s, recording.first_hz, recording.changes)


def _without_notes(audio: Audio, tape: Tape, progress: Progress | None) -> Result:
    """Fill the tape, and leave the note model out."""
    for block in read_blocks(audio, SAMPLE_RATE, salvage=True):
        tape.append(block)
        if progress:
            progress(tape.duration_s)
    return Result(activity=Notes(), duration_s=tape.duration_s)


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
