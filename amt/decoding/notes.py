"""Note decoding, as a stream, with times finer than a frame.

A note starts at a peak of the onset score, or where the frame score turns high with no peak and stays so.
It ends when the frame score falls, or at the next peak. Without an onset head only the second kind of start occurs.
"""

from dataclasses import astuple, dataclass
from typing import NamedTuple

import numpy as np

from amt.decoding.signals import crossing, delayed, fill_gaps, over, where
from amt.decoding.windows import Window, Windows
from amt.errors import AmtError
from amt.music.notes import Note, Notes

_CONFIRM_S = 0.1
_FALL, _PEAK, _RISE = range(3)


@dataclass(frozen=True)
class NoteDecoder:
    onset_threshold: float = 0.5
    """The least onset peak that starts a note."""
    restrike_threshold: float = 0.5
    """The least onset peak that starts a note while its pitch is sounding already."""
    start_threshold: float = 0.7
    """The frame score that starts a note without a peak."""
    hold_threshold: float = 0.4
    """The frame score under which a note ends."""
    gap_s: float = 0.0
    """Dips up to this long do not end a note."""
    min_note_s: float = 0.03

    def __post_init__(self) -> None:
        if not (
            all(0 < threshold <= 1 for threshold in astuple(self)[:4]) and 0 <= self.gap_s <= 2 and self.min_note_s >= 0
        ):
            raise AmtError(
                "decoder: thresholds lie between 0 and 1, gap_s between 0 and 2, and min_note_s is not negative"
            )

    def future_frames(self, frame_s: float) -> int:
        """How many more frames it takes to decide on one."""
        return max(round(_CONFIRM_S / frame_s) - 1, round(self.gap_s / frame_s), 1)

    def decode(self, scores: np.ndarray, frame_s: float, pitches: range, duration_s: float) -> Notes:
        """All the notes in scores `[frames, heads, pitches]`."""
        collector = self.collector(frame_s, pitches)
        collector.push(scores)
        return collector.finish(duration_s)

    def collector(self, frame_s: float, pitches: range) -> "NoteCollector":
        return NoteCollector(NoteTracker(self, frame_s, pitches))


class Event(NamedTuple):
    """A `note_on` or its `note_off`. Both carry the note's onset and velocity."""

    type: str
    time_s: float
    pitch: int
    velocity: int
    onset_s: float


def ended(events: list[Event]) -> Notes:
    """The notes whose ends are among the events."""
    return Notes(
        [Note(on, time_s, pitch, velocity) for kind, time_s, pitch, velocity, on in events if kind == "note_off"]
    )


class NoteTracker:
    """Takes scores `[frames, heads, pitches]` in blocks of any size, and gives the same notes whatever their size."""

    def __init__(self, decoder: NoteDecoder, frame_s: float, pitches: range) -> None:
        self.decoder, self.frame_s, self.pitches = decoder, frame_s, pitches
        future = decoder.future_frames(frame_s)
        self._windows = Windows(future + 3, future)
        self._sounding: dict[int, Event] = {}
        self._unannounced: set[int] = set()  # too young, as yet, to be sure of their length

    def push(self, scores: np.ndarray) -> list[Event]:
        return [event for window in self._windows.push(scores) for event in self._scan(window)]

    def finish(self, duration_s: float) -> list[Event]:
        events = [event for window in self._windows.flush() for event in self._scan(window, duration_s)]
        return events + [event for pitch in list(self._sounding) for event in self._end(pitch, duration_s)]

    def _scan(self, window: Window, duration_s: float = np.inf) -> list[Event]:
        events: list[Event] = []
        for kind, frame, column, strength, velocity in self._cues(window.data, window.keep).tolist():
            time_s = min(max((window.first_frame + frame) * self.frame_s, 0.0), duration_s)
            pitch = self.pitches.start + int(column)
            if pitch in self._sounding:
                if kind == _RISE or (kind == _PEAK and strength < self.decoder.restrike_threshold):
                    continue
                events += self._end(pitch, time_s)
            if kind != _FALL:
                self._sounding[pitch] = Event("note_on", time_s, pitch, round(velocity), time_s)
                self._unannounced.add(pitch)
        if window.keep.stop is not None:
            settled_s = (window.first_frame + window.keep.stop - 1) * self.frame_s
            for pitch in sorted(self._unannounced):
                if self._long_enough(self._sounding[pitch], settled_s):
                    self._unannounced.remove(pitch)
                    events.append(self._sounding[pitch])
        return events

    def _long_enough(self, start: Event, time_s: float) -> bool:
        return time_s - start.onset_s >= max(self.decoder.min_note_s, 0.001)

    def _end(self, pitch: int, time_s: float) -> list[Event]:
        start = self._sounding.pop(pitch)
        end = start._replace(type="note_off", time_s=time_s)
        if pitch not in self._unannounced:
            return [end]
        self._unannounced.remove(pitch)
        return [start, end] if self._long_enough(start, time_s) else []

    def _cues(self, scores: np.ndarray, keep: slice) -> np.ndarray:
        """Rows of kind, fractional frame, column, strength and velocity, in the order in which they act."""
        decoder, confirm = self.decoder, max(round(_CONFIRM_S / self.frame_s), 1)
        frames = np.ascontiguousarray(scores[:, 0])
        onsets = np.ascontiguousarray(scores[:, 1]) if scores.shape[1] > 1 else np.zeros_like(frames)
        before, after = delayed(onsets, 1), delayed(onsets, -1)
        struck = onsets >= decoder.onset_threshold
        peaks = struck & (onsets > before) & (onsets >= after)

        # A peak holds its note for a frame more, since the frame score may lag behind it.
        level = fill_gaps(frames, round(decoder.gap_s / self.frame_s))
        level = np.maximum(level, (peaks | delayed(peaks, 1)) * np.float32(decoder.hold_threshold))
        held = level >= np.float32(decoder.hold_threshold)
        start_threshold = max(decoder.start_threshold, decoder.hold_threshold)
        high = over(np.logical_and, frames >= start_threshold, 0, confirm - 1)

        fall, peak = where(delayed(held, 1) & ~held, keep), where(peaks, keep)
        rise = where(high & ~delayed(high, 1) & ~over(np.logical_or, struck, 0, confirm - 1), keep)
        # The apex of a triangle through the three scores, which is the shape of the training target.
        apex = (after[peak] - before[peak]) / (2 * (onsets[peak] - np.minimum(before[peak], after[peak])))
        times = [
            crossing(level, decoder.hold_threshold, *fall),
            peak[0] + apex,
            crossing(frames, start_threshold, *rise),
        ]
        kind = np.repeat([_FALL, _PEAK, _RISE], [len(part) for part in times])
        frame, column = np.concatenate([fall, peak, rise], axis=1)
        velocity = (127 * scores[frame, 2, column]).clip(1, 127) if scores.shape[1] > 2 else np.zeros(len(frame))
        cues = np.stack([kind, np.concatenate(times), column, onsets[frame, column], velocity], axis=1)
        return cues[np.argsort(frame, kind="stable")]


class NoteCollector:
    """Keeps a tracker's notes until the end."""

    def __init__(self, tracker: NoteTracker) -> None:
        self._tracker, self._parts = tracker, [Notes()]

    def push(self, scores: np.ndarray) -> None:
        self._parts.append(ended(self._tracker.push(scores)))

    def finish(self, duration_s: float) -> Notes:
        return Notes.join([*self._parts, ended(self._tracker.finish(duration_s))]).clip(duration_s)
