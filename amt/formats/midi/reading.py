"""A MIDI file as a performance: what sounds when it is played.

Each channel of each track that plays pitched notes is a part.
"""

from collections import Counter, defaultdict
from collections.abc import Iterator
from dataclasses import replace

import numpy as np

from amt.errors import AmtError
from amt.formats.base import MAX_HOURS, MAX_S, Source
from amt.formats.midi import container as midi
from amt.formats.midi import system
from amt.formats.midi.beats import read_beats
from amt.formats.midi.channel import Channel, Heard
from amt.formats.midi.clock import DEFAULT_QUARTER_US, Clock
from amt.formats.midi.concert_pitch import stated_stretches
from amt.formats.midi.container import Meta, Track
from amt.music.events import Bends, Hits, Keys, Metres, Pedals
from amt.music.notes import Notes
from amt.music.performance import Part, Performance
from amt.music.table import Table


def read_midi(source: Source) -> Performance:
    division, tracks = midi.parse(source.data)
    metas = [meta for track in tracks for meta in track.metas]
    clock = Clock.of_file(division, _tempo_changes(metas))
    stretches = stated_stretches(metas)
    performance = _in_parts(tracks, _play(tracks, clock, at_concert_pitch=bool(stretches)))
    if stretches:
        changes = tuple((float(clock.seconds(np.array(tick))), hz) for tick, hz in stretches[1:])
        performance = replace(performance, tuning_hz=stretches[0][1], tuning_changes=changes)
    if performance.end_s > MAX_S:
        raise AmtError(f"is longer than the limit of {MAX_HOURS} hours")

    metres = Metres(_timed(clock, _metres(metas))) or None
    keys = Keys(_timed(clock, _keys(metas))) or None
    beats = read_beats(clock, metres, performance.onsets_s, performance.end_s)
    says_nothing = beats is None and clock.quarter_us.tolist() == [DEFAULT_QUARTER_US]
    tempos = None if says_nothing else clock.tempos().between(0.0, MAX_S)
    return replace(performance, beats=beats, tempos=tempos, metres=metres, keys=keys)


def _tempo_changes(metas: list[Meta]) -> dict[int, int]:
    changes = ((tick, int.from_bytes(data[:3])) for tick, kind, data in metas if kind == midi.TEMPO and len(data) >= 3)
    return {tick: quarter_us for tick, quarter_us in changes if quarter_us}


def _metres(metas: list[Meta]) -> dict[int, tuple[int, int]]:
    """Numerator and denominator by tick, without the meaningless ones."""
    stated = [(tick, data) for tick, kind, data in metas if kind == midi.METRE and len(data) >= 2]
    return {tick: (data[0], 2 ** data[1]) for tick, data in stated if data[0] and data[1] <= 8}


def _keys(metas: list[Meta]) -> dict[int, tuple[int, int]]:
    """Sharps and mode by tick, without the meaningless ones."""
    stated = [(tick, data) for tick, kind, data in metas if kind == midi.KEY and len(data) >= 2]
    keys = [(tick, int.from_bytes(data[:1], signed=True), data[1]) for tick, data in stated]
    return {tick: (sharps, minor) for tick, sharps, minor in keys if abs(sharps) <= 7 and minor <= 1}


def _timed(clock: Clock, by_tick: dict[int, tuple[int, int]]) -> list[tuple[float, int, int]]:
    times_s = clock.seconds(np.array(list(by_tick), dtype=int)).tolist()
    return [(time_s, *values) for time_s, values in zip(times_s, by_tick.values(), strict=True) if time_s <= MAX_S]


def _play(tracks: list[Track], clock: Clock, at_concert_pitch: bool) -> list[Heard]:
    """Send all tracks' messages, in order of time, to the 16 channels of each port."""
    ports: dict[bytes, int] = {}
    blocks = [block for number, track in enumerate(tracks) for block in _messages(number, track, ports)]
    messages = np.concatenate([np.empty((0, 6), dtype=int), *blocks])
    is_ordinary = messages[:, 3] >= midi.NOTE_OFF  # at one tick, the system's settings come first
    messages = messages[np.lexsort((is_ordinary, messages[:, 0]))]
    exclusive = (meta.data for track in tracks for meta in track.metas if meta.kind == midi.SYSTEM_EXCLUSIVE)
    drum_banks = system.drum_banks(exclusive)
    end_s = float(clock.seconds(np.array(max((track.end_tick for track in tracks), default=0))))

    heard = []
    for number in sorted(set(messages[messages[:, 3] == midi.NOTE_ON, 1].tolist())):
        own = messages[messages[:, 1] == number]
        channel = Channel(number % 16, drum_banks, at_concert_pitch)
        for message in zip(clock.seconds(own[:, 0]).tolist(), *own[:, 2:].T.tolist(), strict=True):
            channel.hear(*message)
        heard.append(channel.finish(end_s))
    return heard


def _messages(number: int, track: Track, ports: dict[bytes, int]) -> Iterator[np.ndarray]:
    """Rows of tick, channel (16 to a port), track, kind and two data bytes. `ports` numbers the ports that are met."""
    switches = [meta for meta in track.metas if meta.kind == midi.PORT]
    switches = switches or [meta for meta in track.metas if meta.kind == midi.DEVICE_NAME]
    names = [meta.data for meta in switches] or [b"\0"]
    port_numbers = np.array([ports.setdefault(name, len(ports)) for name in names])
    later_switches = [meta.tick for meta in switches[1:]]

    def first_channel(ticks: np.ndarray | int) -> np.ndarray:
        return 16 * port_numbers[np.searchsorted(later_switches, ticks, side="right")]

    ticks, status, first, second = np.array(track.messages, dtype=int).reshape(-1, 4).T
    channels = first_channel(ticks) + (status & 0x0F)
    numbers = np.full(len(ticks), number)
    yield np.stack([ticks, channels, numbers, status & 0xF0, first.clip(max=127), second.clip(max=127)], axis=1)
    for tick, kind, data in track.metas:
        for setting, targets, value in system.settings(data) if kind == midi.SYSTEM_EXCLUSIVE else ():
            yield np.array([(tick, first_channel(tick) + target, number, setting, value, 0) for target in targets])


def _in_parts(tracks: list[Track], channels: list[Heard]) -> Performance:
    """A channel's pedals and bends belong to each of the parts that play on it."""
    marked = [any(meta[1:] == (midi.PRIVATE, midi.ONE_PART) for meta in track.metas) for track in tracks]
    players: dict[tuple[int, int], list[Heard]] = defaultdict(list)
    for index, channel in enumerate(channels):
        for track in sorted(set(channel.notes.part.tolist())):
            own_notes = channel.notes.select(channel.notes.part == track)
            players[track, 0 if marked[track] else index].append(replace(channel, notes=own_notes))
    parts_in_track = Counter(track for track, _ in players)

    parts = []
    notes = []
    pedals = []
    bends = []
    for number, ((track, _), lanes) in enumerate(sorted(players.items()), 1):
        played = Notes.join(lane.notes for lane in lanes)
        is_title = len(tracks) == 1 and parts_in_track[track] > 1
        parts.append(Part("" if is_title else _name(tracks[track]), int(np.bincount(played.instrument).argmax())))
        notes.append(played.replace(part=number))
        pedals.append(max((lane.pedals for lane in lanes), key=len).replace(part=number))
        if all(lane.bends == lanes[0].bends for lane in lanes):  # or else they only tune single notes
            bends.append(lanes[0].bends.replace(part=number))
    return Performance(
        _in_fixed_order(Notes.join(notes)),
        parts=tuple(parts),
        drums=_in_fixed_order(Hits.join(channel.drums for channel in channels)),
        pedals=_in_fixed_order(Pedals.join(pedals)),
        bends=Bends.join(bends),
    )


def _in_fixed_order[SomeTable: Table](table: SomeTable) -> SomeTable:
    """Rows at one time are sorted by their other columns, since their order in the file means nothing."""
    order = np.lexsort([getattr(table, name) for name in reversed(table.COLUMNS)])
    return table.from_columns(**{name: values[order] for name, values in table.columns.items()})


def _name(track: Track) -> str:
    """MIDI has no encoding of its own. New files use UTF-8, and old ones mostly Latin-1."""
    names = [meta.data for kind in (midi.TRACK_NAME, midi.INSTRUMENT_NAME) for meta in track.metas if meta.kind == kind]
    name = next(filter(None, (name.strip(b"\0 ") for name in names)), b"")
    try:
        return name.decode()
    except UnicodeDecodeError:
        return name.decode("latin-1")
