"""Giving each lane a channel of its own. A port has fifteen for pitched notes, and after those comes the next port.

Many synthesisers play all ports as one. So where there are few enough programs, a channel has the same one on every
port, and even those synthesisers play each note on its instrument.
"""

from collections import Counter

from amt.errors import AmtError
from amt.formats.midi.container import DRUM_CHANNEL
from amt.formats.midi.lanes import Lane

PITCHED_CHANNELS = [channel for channel in range(16) if channel != DRUM_CHANNEL]
_WIDTH = len(PITCHED_CHANNELS)
_MAX_PORTS = 128
_ANY_PROGRAM = 0


def on_ports(players: list[list[Lane]]) -> list[tuple[int, dict[int, Lane]]]:
    """Each player's port, and its lanes by channel. Only one with more lanes than a port has channels is split."""
    groups = [lanes[start : start + _WIDTH] for lanes in players for start in range(0, len(lanes), _WIDTH)]
    programs = [int(lanes[0].notes.instrument[0]) for lanes in groups]
    if not _WIDTH < sum(map(len, groups)) <= _MAX_PORTS or len(set(programs)) > _WIDTH:
        programs = [_ANY_PROGRAM] * len(groups)
    ports = _Ports()
    placed = {}
    for index in _each_program_first(programs):
        port, channels = ports.take(len(groups[index]), programs[index])
        placed[index] = (port, dict(zip(channels, groups[index], strict=True)))
    return [placed[index] for index in range(len(groups))]


def _each_program_first(programs: list[int]) -> list[int]:
    """Indices: the first player of each program, then the second of each, and so on."""
    seen: Counter[int] = Counter()
    turns = []
    for program in programs:
        turns.append(seen[program])
        seen[program] += 1
    return sorted(range(len(programs)), key=turns.__getitem__)


class _Ports:
    def __init__(self) -> None:
        self._taken: set[tuple[int, int]] = set()
        """Pairs of port and channel."""
        self._programs: dict[int, int] = {}
        """Of the channels that are taken on any port."""

    def take(self, lanes: int, program: int) -> tuple[int, list[int]]:
        """The first port with so many free channels, if possible of those that no other program has."""
        suitable = [channel for channel in PITCHED_CHANNELS if self._programs.get(channel, program) == program]
        if len(suitable) < lanes:
            suitable = PITCHED_CHANNELS
        for port in range(_MAX_PORTS):
            channels = [channel for channel in suitable if (port, channel) not in self._taken][:lanes]
            if len(channels) == lanes:
                self._taken.update((port, channel) for channel in channels)
                self._programs = dict.fromkeys(channels, program) | self._programs
                return port, channels
        raise AmtError(f"its parts and overlapping notes need more channels than MIDI's {_MAX_PORTS} ports have")
