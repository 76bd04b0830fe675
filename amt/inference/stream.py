"""Live transcription."""

from collections.abc import Iterable
from typing import Any

import numpy as np

from amt.audio.samples import Converter, as_channels
from amt.decoding import Decoding
from amt.decoding.notes import Event, NoteTracker
from amt.errors import AmtError
from amt.inference.chunks import Chunks
from amt.inference.options import FINDABLE, Options
from amt.inference.scorer import Scorer
from amt.music.pitch import CONCERT_A_HZ

_STEP_S = 0.064  # the least new audio for which the model runs again


class Stream:
    """Push samples and get note events: the notes that `transcribe` finds at the same tuning, in constant memory."""

    def __init__(self, scorer: Scorer, decoding: Decoding, sample_rate: float, options: Options) -> None:
        signature = scorer.signature
        if options.parts or options.hints or options.find not in (("notes",), FINDABLE):
            raise AmtError("a stream gives only notes, since parts, drums and beats need the whole recording")
        if not signature.streams:
            raise AmtError("this model needs the whole recording, so it cannot stream; the model fast can")
        # Each run computes the context again, so a model that looks far ahead, and is late anyway, runs less often.
        step = max(round(_STEP_S / signature.frame_s), signature.future_frames // 5, 1)
        self._chunks = Chunks(scorer, options, options.tuning_hz or CONCERT_A_HZ, step)
        self._converter = Converter(self._chunks.sample_rate, "the stream")
        self._converter.push(np.zeros((1, 0), dtype=np.float32), sample_rate)
        self._sample_rate = sample_rate
        self._channels = 0
        self._flushed = False
        decoder = options.adjust(decoding).notes
        frame_s = self._chunks.frame_s
        self._tracker = NoteTracker(decoder, frame_s, signature.pitches)
        frames = signature.future_frames + decoder.future_frames(frame_s) + step + 1
        self.latency_s: float = frames * frame_s + decoder.min_note_s
        """The most audio that follows an onset before its `note_on`, apart from resampling and your block size."""

    def push(self, samples: Any) -> list[Event]:
        """Take the next block, of any size, and return the events that it settles."""
        if self._flushed:
            raise AmtError("the stream has been flushed; start a new one")
        block = as_channels(samples, "the stream")
        if np.ndim(samples) == 2 and self._channels == block.shape[1] != len(block):
            block = block.T  # fewer samples than channels
        self._channels = len(block) if block.size else self._channels
        return self._track(self._chunks.push(self._converter.push(block, self._sample_rate)))

    def flush(self) -> list[Event]:
        """End the stream, and with it every note that still sounds."""
        self._flushed = True
        return self._track(self._chunks.over([self._converter.flush()])) + self._tracker.finish(self._chunks.duration_s)

    def _track(self, blocks: Iterable[np.ndarray]) -> list[Event]:
        return [event for scores in blocks for event in self._tracker.push(scores)]
