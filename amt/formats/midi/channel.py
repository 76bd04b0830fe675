"""What a synthesiser makes of one channel's messages.

A note-off ends the oldest note of its key, in its own track if there is one. Where a key is struck more often than it
is released, the notes that lack a note-off last until it is struck again, and no other note is affected.
"""

from collections import defaultdict, deque
from dataclasses import dataclass

import numpy as np

from amt.formats.midi import container as midi
from amt.formats.midi import system
from amt.formats.midi.sound import median_bend, pedalled
from amt.music.events import SOFT, SOSTENUTO, SUSTAIN, Bends, Hits, Pedals
from amt.music.notes import Notes

_MELODIC_BANK = 121
_PEDALS = (SUSTAIN, SOSTENUTO, SOFT)
_PARAMETER_DEFAULTS = {midi.BEND_RANGE: (2, 0), midi.FINE_TUNING: (64, 0), midi.COARSE_TUNING: (64, 0)}


@dataclass(frozen=True)
class Heard:
    """All that a channel plays. For now, the `part` of each note is its track."""

    notes: Notes
    drums: Hits
    pedals: Pedals
    bends: Bends


@dataclass(slots=True)
class _Stroke:
    onset_s: float
    key: int
    """As it sounds, after any transposition."""
    velocity: int
    instrument: int
    track: int
    release_s: float = np.inf


class _Key:
    """One key's strokes and note-offs since it was last at rest. They are paired once all are known."""

    def __init__(self) -> None:
        self.strokes: list[_Stroke] = []
        self.offs: list[tuple[float, int]] = []
        self.unanswered: list[int] = []
        self.stray_off_s = -1.0
        self.after_stray_off: set[int] = set()

    def strike(self, stroke: _Stroke) -> None:
        if stroke.onset_s == self.stray_off_s:
            self.after_stray_off.add(len(self.strokes))
        self.unanswered.append(len(self.strokes))
        self.strokes.append(stroke)

    def release(self, time_s: float, track: int) -> None:
        if not self.unanswered:
            self.stray_off_s = time_s
            return
        self.unanswered.pop()  # like brackets: those that are left over at the end are the ones without a note-off
        self.offs.append((time_s, track))
        if not self.unanswered:
            self.settle(time_s)

    def settle(self, end_s: float) -> None:
        """Give every stroke its release."""
        for index in self.unanswered:
            stroke = self.strokes[index]
            if index in self.after_stray_off:  # a note of no length, whose note-off was sorted before it
                stroke.release_s = stroke.onset_s
            else:
                stroke.release_s = self.strokes[index + 1].onset_s if index + 1 < len(self.strokes) else end_s
        waiting: dict[int, deque[_Stroke]] = defaultdict(deque)
        for stroke in self.strokes:
            if stroke.release_s == np.inf:
                waiting[stroke.track].append(stroke)
        for time_s, track in self.offs:
            queue = waiting[track]
            if not queue or queue[0].onset_s > time_s:
                queue = min(filter(None, waiting.values()), key=lambda queue: queue[0].onset_s)
            queue.popleft().release_s = time_s
        self.strokes.clear()
        self.offs.clear()
        self.unanswered.clear()
        self.after_stray_off.clear()


class Channel:
    """Give it each message in order with `hear`, then call `finish`. `at_concert_pitch` ignores its tuning."""

    def __init__(self, number: int, drum_banks: tuple[int, ...], at_concert_pitch: bool) -> None:
        self._settable = {midi.BEND_RANGE} if at_concert_pitch else set(_PARAMETER_DEFAULTS)
        self._drum_banks = drum_banks
        self._drums_by_default = number == midi.DRUM_CHANNEL
        self._plays_drums = self._drums_by_default
        self._bank = 0
        self._instrument = 1
        self._parameter = midi.NO_PARAMETER
        self._parameters = dict(_PARAMETER_DEFAULTS)
        self._system = {system.PART_SHIFT: 0, system.MASTER_SHIFT: 0, system.MASTER_CENTS: 0}
        self._wheel = 0.0
        self._keys: dict[int, _Key] = defaultdict(_Key)
        self._pedals_down_s: dict[int, float] = {}

        self._strokes: list[_Stroke] = []
        self._hits: list[tuple[float, int, int]] = []
        self._presses: list[tuple[float, float, int, int]] = []
        self._bends: dict[float, float] = {}
        self._silences_s: list[float] = []

    def hear(self, time_s: float, track: int, kind: int, first: int, second: int) -> None:
        if kind == midi.CONTROL:
            self._control(time_s, first, second)
        elif kind == midi.NOTE_ON and second:
            self._strike(time_s, track, first, second)
        elif kind in (midi.NOTE_ON, midi.NOTE_OFF):
            self._keys[first].release(time_s, track)
        elif kind == midi.BEND:
            self._wheel = (second * 128 + first - 8192) / 8192
            self._bend(time_s)
        elif kind == midi.PROGRAM:
            self._instrument = first + 1
            in_drum_bank = self._bank in self._drum_banks
            self._plays_drums = in_drum_bank or (self._drums_by_default and self._bank != _MELODIC_BANK)
        elif kind == system.DRUMS:
            self._drums_by_default = self._plays_drums = bool(first)
        elif kind in self._system:
            self._system[kind] = first
            self._bend(time_s)

    def finish(self, end_s: float) -> Heard:
        """Whatever still sounds ends with the file."""
        self._end_notes(end_s)
        self._lift_pedals(end_s)
        pedals = Pedals(self._presses)
        bends = Bends(list(self._bends.items()))
        bends = bends.select(np.diff(bends.semitones, prepend=0.0) != 0)
        rows = [(one.onset_s, one.release_s, one.key, one.velocity, one.instrument, one.track) for one in self._strokes]
        notes = self._silenced(pedalled(Notes(rows), pedals)).clip(np.inf)
        if bends:
            semitones = median_bend(notes, bends)
            notes = notes.replace(pitch=notes.pitch + semitones, cents=np.rint(100 * semitones))
        return Heard(notes, Hits(self._hits), pedals, bends)

    def _strike(self, time_s: float, track: int, key: int, velocity: int) -> None:
        if self._plays_drums:
            self._hits.append((time_s, key, velocity))
            return
        shift = self._parameters[midi.COARSE_TUNING][0] - 64
        shift += self._system[system.PART_SHIFT] + self._system[system.MASTER_SHIFT]
        stroke = _Stroke(time_s, key + shift, velocity, self._instrument, track)
        self._strokes.append(stroke)
        self._keys[key].strike(stroke)

    def _control(self, time_s: float, controller: int, value: int) -> None:
        if controller in _PEDALS:
            if value >= 64:
                self._pedals_down_s.setdefault(controller, time_s)
            else:
                self._lift_pedal(controller, time_s)
        elif controller == midi.BANK:
            self._bank = value
        elif controller == midi.PARAMETER:
            self._parameter = (value, self._parameter[1])
        elif controller == midi.PARAMETER_FINE:
            self._parameter = (self._parameter[0], value)
        elif controller in midi.UNREGISTERED:
            self._parameter = midi.NO_PARAMETER
        elif controller in (midi.DATA, midi.DATA_FINE) and self._parameter in self._settable:
            coarse, _ = self._parameters[self._parameter]
            self._parameters[self._parameter] = (value, 0) if controller == midi.DATA else (coarse, value)
            self._bend(time_s)
        elif controller == midi.RESET_CONTROLLERS:
            self._lift_pedals(time_s)
            self._parameter = midi.NO_PARAMETER
            self._wheel = 0.0
            self._bend(time_s)
        elif controller in midi.ALL_NOTES_OFF:
            self._end_notes(time_s)
        elif controller == midi.ALL_SOUND_OFF:
            self._end_notes(time_s)
            self._silences_s.append(time_s)

    def _bend(self, time_s: float) -> None:
        """Note the wheel and the fine tunings as one bend, in whole cents."""
        range_semitones, range_cents = self._parameters[midi.BEND_RANGE]
        tuning_high, tuning_low = self._parameters[midi.FINE_TUNING]
        tuning = (tuning_high * 128 + tuning_low - 8192) / 8192 + self._system[system.MASTER_CENTS] / 100
        self._bends[time_s] = round(self._wheel * (range_semitones + range_cents / 100) + tuning, 2) + 0.0

    def _lift_pedal(self, controller: int, time_s: float) -> None:
        down_s = self._pedals_down_s.pop(controller, time_s)
        if down_s < time_s:
            self._presses.append((down_s, time_s, 0, controller))

    def _lift_pedals(self, time_s: float) -> None:
        for controller in _PEDALS:
            self._lift_pedal(controller, time_s)

    def _end_notes(self, time_s: float) -> None:
        for key in self._keys.values():
            key.settle(time_s)

    def _silenced(self, notes: Notes) -> Notes:
        """All Sound Off ends even the notes that a pedal holds."""
        if not self._silences_s:
            return notes
        silences_s = np.append(self._silences_s, np.inf)
        silence_s = silences_s[np.searchsorted(silences_s, notes.release_s)]
        return notes.replace(offset_s=np.minimum(notes.offset_s, silence_s), release_s=notes.release_s)
