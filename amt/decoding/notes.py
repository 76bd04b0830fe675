"""Note decoding, as a stream: the cues in the scores become `note_on` and `note_off` events."""

from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np

from amt.decoding.cues import CONFIRM_S, Cue, Kind, find_cues
from amt.decoding.signals import lower_odds
from amt.decoding.windows import Window, Windows
from amt.errors import AmtError
from amt.music.notes import Note, Notes

_FINDING = ("onset_threshold", "restrike_threshold", "start_threshold", "hold_threshold")
_OWN_RELEASE_FRAMES = 1.5  # an offset peak sooner than this after an onset ends the note before, of the same pitch


@dataclass(frozen=True)
class NoteDecoder:
    """A note starts at a peak of the onset head, or where the frame head turns high with no peak and stays so.

    It ends when the frame head falls, at a peak of the offset head, or when it is struck again. Only the frame head
    is needed.
    """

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
    offset_threshold: float = 0.5
    """The least offset peak that ends a note."""

    def __post_init__(self) -> None:
        if not all(0 < getattr(self, name) <= 1 for name in (*_FINDING, "offset_threshold")):
            raise AmtError("decoder: thresholds lie between 0 and 1")
        if not (0 <= self.gap_s <= 2 and self.min_note_s >= 0):
            raise AmtError("decoder: gap_s lies between 0 and 2 seconds, and min_note_s is not negative")

    def more_sensitive(self, factor: float) -> NoteDecoder:
        return replace(self, **{name: lower_odds(getattr(self, name), factor) for name in _FINDING})

    def future_frames(self, frame_s: float) -> int:
        """How many more frames it takes to decide on one."""
        return max(round(CONFIRM_S / frame_s) - 1, round(self.gap_s / frame_s), 1)

    def decode(self, scores: np.ndarray, frame_s: float, pitches: range, duration_s: float) -> Notes:
        """All the notes in a whole recording's scores."""
        collector = self.collector(frame_s, pitches)
        collector.push(scores)
        return collector.finish(duration_s)

    def collector(self, frame_s: float, pitches: range) -> NoteCollector:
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
    return Notes([Note(end.onset_s, end.time_s, end.pitch, end.velocity) for end in events if end.type == "note_off"])


class NoteTracker:
    """Takes scores in blocks of any size, and gives the same notes whatever their size."""

    def __init__(self, decoder: NoteDecoder, frame_s: float, pitches: range) -> None:
        self.decoder = decoder
        self.frame_s = frame_s
        self.pitches = pitches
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
        for cue in find_cues(self.decoder, window.data, window.keep, self.frame_s):
            time_s = min(max((window.first_frame + cue.frame) * self.frame_s, 0.0), duration_s)
            pitch = self.pitches.start + cue.column
            if pitch in self._sounding and self._ends_note(cue, time_s - self._sounding[pitch].onset_s):
                events += self._end(pitch, time_s)
            if pitch not in self._sounding and cue.kind in (Kind.ONSET, Kind.RISE):
                self._sounding[pitch] = Event("note_on", time_s, pitch, cue.velocity, time_s)
                self._unannounced.add(pitch)
        if window.keep.stop is not None:
            events += self._announce(settled_s=(window.first_frame + window.keep.stop - 1) * self.frame_s)
        return events

    def _ends_note(self, cue: Cue, age_s: float) -> bool:
        if cue.kind == Kind.ONSET:
            return cue.strength >= self.decoder.restrike_threshold
        if cue.kind == Kind.OFFSET:
            return age_s > _OWN_RELEASE_FRAMES * self.frame_s
        return cue.kind == Kind.FALL

    def _announce(self, settled_s: float) -> list[Event]:
        ready = [pitch for pitch in sorted(self._unannounced) if self._long_enough(self._sounding[pitch], settled_s)]
        self._unannounced.difference_update(ready)
        return [self._sounding[pitch] for pitch in ready]

    def _long_enough(self, start: Event, time_s: float) -> bool:
        return time_s - start.onset_s >= max(self.decoder.min_note_s, 0.001)

    def _end(self, pitch: int, time_s: float) -> list[Event]:
        start = self._sounding.pop(pitch)
        end = start._replace(type="note_off", time_s=time_s)
        if pitch not in self._unannounced:
            return [end]
        self._unannounced.remove(pitch)
        return [start, end] if self._long_enough(start, time_s) else []


class NoteCollector:
    """Keeps a tracker's notes until the end."""

    def __init__(self, tracker: NoteTracker) -> None:
        self._tracker = tracker
        self._parts: list[Notes] = []

    def push(self, scores: np.ndarray) -> None:
        self._parts.append(ended(self._tracker.push(scores)))

    def finish(self, duration_s: float) -> Notes:
        return Notes.join([*self._parts, ended(self._tracker.finish(duration_s))]).clip(duration_s)
