"""The bytes of a Standard MIDI file: chunks, delta times and running status. What events mean is left to others.

A file is read if a player would play it, and refused if any of it is missing.
"""

import struct
from collections.abc import Iterable
from dataclasses import dataclass, field
from typing import NamedTuple

from amt.errors import AmtError

# The high half of a channel message's status. Its low half is the channel, from 0.
NOTE_OFF = 0x80
NOTE_ON = 0x90
CONTROL = 0xB0
PROGRAM = 0xC0
PRESSURE = 0xD0
BEND = 0xE0
DRUM_CHANNEL = 9

# Controllers, beside the pedals
BANK = 0
DATA = 6
DATA_FINE = 38
UNREGISTERED = (98, 99)
PARAMETER_FINE = 100
PARAMETER = 101
ALL_SOUND_OFF = 120
RESET_CONTROLLERS = 121
ALL_NOTES_OFF = (123, 124, 125, 126, 127)  # a change of mode ends all notes too

# Registered parameters, as the values of PARAMETER and PARAMETER_FINE
BEND_RANGE = (0, 0)
FINE_TUNING = (0, 1)
COARSE_TUNING = (0, 2)
NO_PARAMETER = (127, 127)

# Kinds of meta event. System-exclusive messages are kept among them.
TRACK_NAME = 0x03
INSTRUMENT_NAME = 0x04
DEVICE_NAME = 0x09
PORT = 0x21
END_OF_TRACK = 0x2F
TEMPO = 0x51
METRE = 0x58
KEY = 0x59
PRIVATE = 0x7F
SYSTEM_EXCLUSIVE = 0xF0

ONE_PART = b"\x7damt: one part"
"""A private event, under the ID for non-commercial use. It says that all of its track's channels are one player's."""

_META = 0xFF
_ESCAPE = 0xF7
_SYSTEM_COMMON_BYTES = {0xF1: 1, 0xF2: 2, 0xF3: 1}
_END = bytes([_META, END_OF_TRACK, 0])


class Meta(NamedTuple):
    tick: int
    kind: int
    data: bytes


@dataclass
class Track:
    messages: list[int] = field(default_factory=list)
    """Four numbers for each channel message: tick, status and two data bytes."""
    metas: list[Meta] = field(default_factory=list)
    end_tick: int = 0


def parse(data: bytes) -> tuple[int, list[Track]]:
    """The header's division of time, and the tracks. A wrapper such as RIFF, and unknown chunks, are passed over."""
    start = data.find(b"MThd\0\0\0")
    if start < 0 or len(data) < start + 14:
        raise _damaged("it has no whole header")
    size, kind, track_count, division = struct.unpack_from(">IHHH", data, start + 4)
    if (kind == 2 and track_count > 1) or not division:
        raise AmtError("its tracks have no common clock; save it as MIDI type 0 or 1")
    position = start + 8 + size
    tracks: list[Track] = []
    while len(tracks) < track_count:
        if len(data) < position + 8:
            raise _damaged(f"it holds {len(tracks)} of its {track_count} tracks")
        name, size = struct.unpack_from(">4sI", data, position)
        body = data[position + 8 : position + 8 + size]
        position += 8 + size
        if name == b"MTrk":
            if len(body) < size and not body.endswith(_END):
                raise _damaged(f"track {len(tracks) + 1} ends early")
            try:
                tracks.append(_parse_track(body))
            except (IndexError, ValueError) as error:
                raise _damaged(f"track {len(tracks) + 1} has a broken event") from error
    return division, tracks


def _parse_track(body: bytes) -> Track:
    track = Track()
    position = 0
    tick = 0
    running_status = 0
    while position < len(body):
        delta, position = _read_quantity(body, position)
        tick += delta
        status = body[position]
        if status >= 0x80:
            position += 1
        elif running_status:
            status = running_status
        else:
            raise ValueError("data without a status")

        if status < SYSTEM_EXCLUSIVE:
            running_status = status
            if PROGRAM <= status < BEND:
                track.messages += (tick, status, body[position], 0)
                position += 1
            else:
                track.messages += (tick, status, body[position], body[position + 1])
                position += 2
        elif status in (_META, SYSTEM_EXCLUSIVE, _ESCAPE):
            kind = body[position] if status == _META else status
            size, position = _read_quantity(body, position + (status == _META))
            if kind == END_OF_TRACK:
                break
            if position + size > len(body):
                raise ValueError("an event is longer than its track")
            track.metas.append(Meta(tick, kind, body[position : position + size]))
            position += size
        else:
            position += _SYSTEM_COMMON_BYTES.get(status, 0)
    track.end_tick = tick
    return track


def _read_quantity(body: bytes, position: int) -> tuple[int, int]:
    """A number in up to four bytes of seven bits, and the position after it."""
    value = 0
    while (byte := body[position]) >= 0x80:
        value = (value | byte & 0x7F) << 7
        position += 1
        if value >> 28:
            raise ValueError("a number is too long")
    return value | byte, position + 1


def _damaged(cause: str) -> AmtError:
    return AmtError(f"is not a MIDI file, or is damaged or cut off ({cause})")


def header_chunk(kind: int, track_count: int, ticks_per_quarter: int) -> bytes:
    return b"MThd" + struct.pack(">IHHH", 6, kind, track_count, ticks_per_quarter)


def track_chunk(events: Iterable[tuple[int, bytes]]) -> bytes:
    """From each event's tick and bytes, in order."""
    body = bytearray()
    previous_tick = 0
    for tick, event in events:
        body += _quantity(tick - previous_tick) + event
        previous_tick = tick
    body += _quantity(0) + _END
    return b"MTrk" + struct.pack(">I", len(body)) + body


def meta_event(kind: int, data: bytes) -> bytes:
    return bytes([_META, kind]) + _quantity(len(data)) + data


def channel_event(status: int, first: int, second: int) -> bytes:
    return bytes((status, first) if PROGRAM <= status < BEND else (status, first, second))


def _quantity(value: int) -> bytes:
    digits = [value & 0x7F]
    while value := value >> 7:
        digits.append(value & 0x7F | 0x80)
    return bytes(digits[::-1])
