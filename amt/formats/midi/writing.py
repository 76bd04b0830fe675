"""A performance as a MIDI file, in which every note sounds when it did.

Each part is a track, and notes without a part get a track for each instrument. Drums are on channel 10. The tempo map
is the performance's own, else that of its beats, else a steady 120.
"""

import heapq
import math
from collections.abc import Iterator
from dataclasses import dataclass, replace
from operator import itemgetter
from typing import BinaryIO

import numpy as np
from numpy.typing import ArrayLike

from amt.errors import AmtError
from amt.formats.base import WriteOptions, check_times, outside_midi, refuse_notes
from amt.formats.midi import container as midi
from amt.formats.midi.clock import Clock
from amt.formats.midi.concert_pitch import Stretches, stating_event, stretches_of, tuning_parameters
from amt.formats.midi.grid import grid_of
from amt.formats.midi.lanes import Lane, keys_of
from amt.formats.midi.players import PIANO, lanes_by_player
from amt.formats.midi.ports import PITCHED_CHANNELS, on_ports
from amt.music.events import Bends, Hits, Keys, Metres
from amt.music.notes import Notes
from amt.music.performance import DRUM_PART, Performance
from amt.music.score import beat_length

_DEFAULT_VELOCITY = 80
_HIT_S = 0.05
_CLOCKS_PER_QUARTER = 24
_BLOCK_MESSAGES = 4096
_NO_MESSAGES = np.zeros((0, 5), np.int32)

# The order of messages at one tick
_SETUP = 0
_ENDING = 1
_CHANGING = 2
_STARTING = 3

Events = list[tuple[int, bytes]]
"""Each one's tick and bytes."""


@dataclass(frozen=True)
class _Track:
    metas: Events
    messages: np.ndarray
    """Rows of tick, order, status and two data bytes."""


def write_midi(performance: Performance, file: BinaryIO, options: WriteOptions) -> None:
    check_times(performance)
    if options.instrument is not None:
        performance = performance.on_instrument(options.instrument)
    notes = performance.notes
    refuse_notes(notes, np.abs(notes.cents) > 12_700, "is bent by more than MIDI holds")
    refuse_notes(notes, outside_midi(notes.pitch - notes.cents / 100), "is outside MIDI 0 to 127")
    drums = performance.drums or Hits()
    if drums and drums.time_s[0] < 0:
        raise AmtError(f"the drum hit at {drums.time_s[0]:g} s lies before the start")

    tempos, metres, keys = grid_of(performance, options.tempo_bpm)
    exact_s = np.concatenate([notes.onset_s, notes.release_s, drums.time_s])
    clock = Clock.for_writing(tempos, exact_s, _last_event_s(performance))
    stretches = stretches_of(performance, clock)
    conductor = _conductor(clock, metres, keys, stretches)
    tracks = [track for _, track in sorted(_pitched_tracks(performance, clock, stretches), key=itemgetter(0))]
    if drums:
        tracks.append(_drum_track(drums, clock))
    if not tracks:
        program = (options.instrument or PIANO) - 1
        tracks.append(_Track([], _messages(0, _SETUP, midi.PROGRAM, program)))

    if len(tracks) == 1:
        tracks = [replace(tracks[0], metas=sorted(conductor + tracks[0].metas, key=itemgetter(0)))]
    else:
        tracks.insert(0, _Track(conductor, _NO_MESSAGES))
    file.write(midi.header_chunk(int(len(tracks) > 1), len(tracks), int(clock.ticks_per_quarter)))
    for track in tracks:
        file.write(midi.track_chunk(heapq.merge(track.metas, _in_order(track.messages), key=itemgetter(0))))


def _last_event_s(performance: Performance) -> float:
    last_s = max((time_s for time_s, _ in performance.tuning_changes), default=0.0)
    for table in performance.tables().values():
        for name, values in table.columns.items():
            if name.endswith("_s"):
                last_s = values.max(initial=last_s)
    return last_s + _HIT_S


def _conductor(clock: Clock, metres: Metres, keys: Keys, stretches: Stretches) -> Events:
    events = [(tick, stating_event(hz)) for tick, hz in stretches]
    for tick, quarter_us in zip(clock.change_ticks.tolist(), clock.quarter_us.tolist(), strict=True):
        events.append((tick, midi.meta_event(midi.TEMPO, quarter_us.to_bytes(3))))
    for time_s, (numerator, denominator) in zip(metres.time_s, metres, strict=True):
        if denominator.bit_count() != 1:
            raise AmtError(f"the metre {numerator}/{denominator} at {time_s:g} s is one that MIDI cannot hold")
        click = np.clip(int(_CLOCKS_PER_QUARTER * beat_length((numerator, denominator))), 1, 255)
        data = bytes([numerator, denominator.bit_length() - 1, click, 8])
        events.append((int(clock.ticks(time_s)), midi.meta_event(midi.METRE, data)))
    for time_s, (sharps, minor) in zip(keys.time_s, keys, strict=True):
        events.append((int(clock.ticks(time_s)), midi.meta_event(midi.KEY, bytes([sharps % 256, minor]))))
    return sorted(events, key=itemgetter(0))


def _pitched_tracks(performance: Performance, clock: Clock, stretches: Stretches) -> Iterator[tuple[float, _Track]]:
    """Each with its place in the file: that of its part, and the last for notes without one."""
    placed = on_ports(lanes_by_player(performance, clock))
    has_ports = any(port for port, _ in placed)
    for port, by_channel in placed:
        for part in sorted({part for lane in by_channel.values() for part in lane.notes.part.tolist()}):
            own = {channel: lane.of_part(part) for channel, lane in by_channel.items() if part in lane.notes.part}
            metas = []
            if part and (name := performance.parts[part - 1].name):
                metas.append(_name_event(name))
            if has_ports:
                metas.append(midi.meta_event(midi.PORT, bytes([port])))
            if len(own) > 1:
                metas.append(midi.meta_event(midi.PRIVATE, midi.ONE_PART))
            messages = [rows for channel, lane in own.items() for rows in _lane_messages(lane, channel, stretches)]
            yield part or math.inf, _Track([(0, meta) for meta in metas], np.concatenate(messages))
    taken = {channel for _, by_channel in placed for channel in by_channel}
    yield from _silent_tracks(performance, [channel for channel in PITCHED_CHANNELS if channel not in taken])


def _silent_tracks(performance: Performance, free_channels: list[int]) -> Iterator[tuple[float, _Track]]:
    """For the named parts that have no notes. Each has its program while there are channels to spare."""
    playing = set(performance.notes.part.tolist())
    for number, part in enumerate(performance.parts, 1):
        if part.name and number not in playing:
            messages = _NO_MESSAGES
            if part.instrument and free_channels:
                messages = _messages(0, _SETUP, midi.PROGRAM | free_channels.pop(0), part.instrument - 1)
            yield number, _Track([(0, _name_event(part.name))], messages)


def _name_event(name: str) -> bytes:
    return midi.meta_event(midi.TRACK_NAME, name.encode(errors="replace"))


def _lane_messages(lane: Lane, channel: int, stretches: Stretches) -> Iterator[np.ndarray]:
    notes = lane.notes
    pedals = lane.pedals
    changes = np.flatnonzero(np.diff(notes.instrument, prepend=0))
    change_ticks = np.where(changes > 0, notes.onset_s[changes], 0)
    yield _messages(change_ticks, _CHANGING, midi.PROGRAM | channel, notes.instrument[changes] - 1)
    for tick, hz in stretches:
        yield _parameter_messages(tick, channel, tuning_parameters(hz))
    yield from _bend_messages(lane.bends, channel)
    yield _messages(pedals.up_s, _ENDING, midi.CONTROL | channel, pedals.controller, 0)
    yield _messages(pedals.down_s, _CHANGING, midi.CONTROL | channel, pedals.controller, 127)
    yield _messages(notes.onset_s, _STARTING, midi.NOTE_ON | channel, keys_of(notes), _velocities(notes.velocity))
    order = np.where(notes.release_s > notes.onset_s, _ENDING, _STARTING)
    yield _messages(notes.release_s, order, midi.NOTE_OFF | channel, keys_of(notes), 0)


def _bend_messages(bends: Bends, channel: int) -> Iterator[np.ndarray]:
    """The wheel's range, which is the usual 2 semitones where that is enough, and then its moves."""
    if not bends:
        return
    widest = float(np.abs(bends.semitones).max())
    bend_range = max(math.ceil(widest * 8192 / 8191 - 0.004), 2)  # the wheel's top is a step short of its range
    if bend_range > 127:
        raise AmtError(f"a bend of {widest:g} semitones is more than MIDI holds")
    yield _parameter_messages(0, channel, {midi.BEND_RANGE: (bend_range, 0)})
    wheel = np.rint(8192 + 8192 * bends.semitones / bend_range).clip(0, 16383)
    yield _messages(bends.time_s, _CHANGING, midi.BEND | channel, wheel % 128, wheel // 128)


def _parameter_messages(tick: int, channel: int, parameters: dict[tuple[int, int], tuple[int, int]]) -> np.ndarray:
    """Each registered parameter is chosen and set. Then none is chosen, so that no stray message changes it."""
    values = [value for parameter, data in parameters.items() for value in (*parameter, *data)]
    values += midi.NO_PARAMETER
    controllers = np.resize([midi.PARAMETER, midi.PARAMETER_FINE, midi.DATA, midi.DATA_FINE], len(values))
    return _messages(tick, _SETUP, midi.CONTROL | channel, controllers, values)


def _drum_track(drums: Hits, clock: Clock) -> _Track:
    """A hit has no length, so its note is short, and ends before its drum is hit again."""
    hits = Notes.from_columns(clock.ticks(drums.time_s), clock.ticks(drums.time_s + _HIT_S), drums.key, drums.velocity)
    ends = np.minimum(hits.offset_s, hits.next_onset_s()).clip(min=hits.onset_s + 1)
    on = _messages(hits.onset_s, _STARTING, midi.NOTE_ON | midi.DRUM_CHANNEL, hits.pitch, _velocities(hits.velocity))
    off = _messages(ends, _ENDING, midi.NOTE_OFF | midi.DRUM_CHANNEL, hits.pitch, 0)
    return _Track([(0, _name_event(DRUM_PART))], np.concatenate([on, off]))


def _velocities(velocity: np.ndarray) -> np.ndarray:
    return np.where(velocity > 0, np.rint(velocity).clip(1, 127), _DEFAULT_VELOCITY)


def _messages(tick: ArrayLike, order: ArrayLike, status: int, first: ArrayLike, second: ArrayLike = 0) -> np.ndarray:
    """Rows for `_Track.messages`. A single number serves for all of them."""
    return np.column_stack(np.broadcast_arrays(tick, order, status, first, second)).astype(np.int32)


def _in_order(messages: np.ndarray) -> Iterator[tuple[int, bytes]]:
    """In blocks, since a long recording's messages would outweigh the model as Python objects."""
    messages = messages[np.lexsort((messages[:, 1], messages[:, 0]))]
    for start in range(0, len(messages), _BLOCK_MESSAGES):
        for tick, _, status, first, second in messages[start : start + _BLOCK_MESSAGES].tolist():
            yield tick, midi.channel_event(status, first, second)
