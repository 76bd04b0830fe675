"""Standard MIDI files."""

import io
from collections import defaultdict
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import mido
import numpy as np

from amt.audio import MAX_HOURS
from amt.errors import AmtError
from amt.formats import read_bytes
from amt.music.notes import Notes

_DRUMS = 9  # channel 10
_PEDAL, _ALL_SOUND_OFF, _RESET_CONTROLLERS, _ALL_NOTES_OFF = 64, 120, 121, 123
_DEFAULT_VELOCITY = 80
_TICKS_PER_BEAT = 960


def read_midi(path: Path) -> Notes:
    """The pitched notes, lengthened by the sustain pedal.

    A note-off ends the oldest sounding note of its key. A note that is never ended lasts until its key is struck
    again or the file ends.
    """
    try:
        file = mido.MidiFile(file=io.BytesIO(read_bytes(path)), clip=True)
    except (OSError, EOFError, ValueError, LookupError, mido.KeySignatureError) as error:
        raise AmtError(f"{path}: is not a MIDI file, or is damaged or cut off ({error or 'it ends early'})") from error
    if (file.type == 2 and len(file.tracks) > 1) or not file.ticks_per_beat:
        raise AmtError(f"{path}: its tracks have no common clock; save it as MIDI type 0 or 1")

    channels: dict[int, _Channel] = defaultdict(_Channel)
    time_s = 0.0
    for time_s, message in _timeline(file):
        if not message.is_meta and getattr(message, "channel", _DRUMS) != _DRUMS:
            channels[message.channel].hear(time_s, message)
    notes = Notes.join(channel.notes(time_s) for channel in channels.values()).clip(np.inf)
    if notes.end_s > MAX_HOURS * 3600:
        raise AmtError(f"{path}: is longer than the limit of {MAX_HOURS} hours")
    return notes


def _timeline(file: Any) -> Iterator[tuple[float, Any]]:
    """The messages of all tracks in order, with their times. mido's own iterator copies each one, slowly."""
    events: list[tuple[int, Any]] = []
    for track in file.tracks:
        events += zip(np.cumsum([message.time for message in track]).tolist(), track, strict=True)
    events.sort(key=lambda event: event[0])
    division = file.ticks_per_beat
    if division < 0:  # SMPTE: minus the frame rate in the high byte, ticks a frame in the low one
        tick_s = 1 / ({-29: 30000 / 1001}.get(division >> 8, -(division >> 8)) * max(division & 0xFF, 1))
    else:
        tick_s = 0.5 / division
    anchor_tick, anchor_s = 0, 0.0
    for tick, message in events:
        time_s = anchor_s + (tick - anchor_tick) * tick_s
        if message.type == "set_tempo" and division > 0:
            anchor_tick, anchor_s, tick_s = tick, time_s, message.tempo / 1e6 / division
        yield time_s, message


class _Channel:
    def __init__(self) -> None:
        self.program = 1
        self.rows: list[list[float]] = []
        self.sounding: dict[int, list[list[float]]] = defaultdict(list)
        self.pedal_s: list[float] = []  # down, up, down, ...

    def hear(self, time_s: float, message: Any) -> None:
        if message.type == "note_on" and message.velocity:
            self.rows.append([time_s, np.inf, message.note, message.velocity, self.program])
            self.sounding[message.note].append(self.rows[-1])
        elif message.type in ("note_on", "note_off"):
            if self.sounding[message.note]:
                self.sounding[message.note].pop(0)[1] = time_s
        elif message.type == "program_change":
            self.program = message.program + 1
        elif message.type == "control_change":
            down = message.control == _PEDAL and message.value >= 64
            if message.control in (_PEDAL, _RESET_CONTROLLERS) and down != len(self.pedal_s) % 2:
                self.pedal_s.append(time_s)
            elif message.control in (_ALL_SOUND_OFF, _ALL_NOTES_OFF):
                for row in (row for rows in self.sounding.values() for row in rows):
                    row[1] = time_s
                self.sounding.clear()

    def notes(self, end_s: float) -> Notes:
        notes = Notes(self.rows)
        unended = np.isinf(notes.offset_s)
        notes = notes.replace(offset_s=np.where(unended, np.minimum(notes.next_onset_s(), end_s), notes.offset_s))
        pedal_s = np.array(self.pedal_s + [end_s] * (len(self.pedal_s) % 2))
        return notes.sustained(pedal_s[0::2], pedal_s[1::2])


def check_midi_settings(tempo_bpm: float, instrument: int) -> None:
    if not 10 <= tempo_bpm <= 1000:
        raise AmtError(f"the tempo must be between 10 and 1000 beats a minute, not {tempo_bpm}")
    if instrument not in range(1, 129):
        raise AmtError(f"the instrument must be a General MIDI program from 1 to 128, not {instrument}")


def format_midi(notes: Notes, tempo_bpm: float = 120.0, instrument: int = 1) -> bytes:
    """One track. The tempo sets where beats fall, never when notes sound."""
    check_midi_settings(tempo_bpm, instrument)
    tempo = mido.bpm2tempo(tempo_bpm)
    ticks_per_s = _TICKS_PER_BEAT * 1e6 / tempo
    on = np.rint(notes.onset_s * ticks_per_s)
    off = np.maximum(np.rint(notes.offset_s * ticks_per_s), on + 1)
    velocity = np.where(notes.velocity > 0, np.rint(notes.velocity).clip(1, 127), _DEFAULT_VELOCITY)
    ticks, velocities = np.append(off, on), np.append(np.zeros(len(notes)), velocity)
    order = np.argsort(ticks, kind="stable")  # at one tick, offs come before ons
    events = np.stack(
        [np.diff(ticks[order], prepend=0), np.tile(np.rint(notes.pitch), 2)[order], velocities[order]], axis=1
    )

    def track() -> Iterator[Any]:
        """Made as it is written: a long recording's messages would outweigh the model."""
        yield mido.MetaMessage("set_tempo", tempo=tempo)
        yield mido.Message("program_change", program=instrument - 1)
        for row in events.astype(int):
            delta, key, strength = row.tolist()
            yield mido.Message("note_on" if strength else "note_off", note=key, velocity=strength, time=delta)

    buffer = io.BytesIO()
    mido.MidiFile(type=0, ticks_per_beat=_TICKS_PER_BEAT, tracks=[track()]).save(file=buffer)
    return buffer.getvalue()
