"""A recording's concert pitch in a MIDI file. Note numbers stay the keys, and every pitched channel is tuned.

Private events state the same in Hz. They tell our reader that the channels' tuning is the concert pitch, and not a
bend or a transposition of the notes.
"""

import math
import re
from collections.abc import Iterable

from amt.errors import AmtError
from amt.formats.midi import container as midi
from amt.formats.midi.clock import Clock
from amt.music.performance import Performance
from amt.music.pitch import CONCERT_A_HZ

_STATEMENT = b"\x7damt: A = %g Hz"
_STATED = re.compile(rb"\x7damt: A = ([1-9]\d{1,3}(?:\.\d+)?) Hz")

Stretches = list[tuple[int, float]]
"""The tick at which each starts, and its A in Hz. There are none in a file that is at 440 Hz throughout."""


def stretches_of(performance: Performance, clock: Clock) -> Stretches:
    if performance.tuning_hz == CONCERT_A_HZ and not performance.tuning_changes:
        return []
    changes = [(int(clock.ticks(time_s)), hz) for time_s, hz in performance.tuning_changes]
    return [(0, performance.tuning_hz), *changes]


def stating_event(hz: float) -> bytes:
    return midi.meta_event(midi.PRIVATE, _STATEMENT % hz)


def tuning_parameters(hz: float) -> dict[tuple[int, int], tuple[int, int]]:
    """The two data bytes of each registered parameter. Fine tuning reaches a semitone either way."""
    fraction, semitones = math.modf(12 * math.log2(hz / CONCERT_A_HZ))
    if abs(semitones) > 63:
        raise AmtError(f"a concert pitch of {hz:g} Hz is beyond what MIDI holds")
    fine = min(round(8192 * (1 + fraction)), 16383)
    return {midi.COARSE_TUNING: (64 + int(semitones), 0), midi.FINE_TUNING: divmod(fine, 128)}


def stated_stretches(metas: Iterable[midi.Meta]) -> Stretches:
    matches = ((tick, _STATED.fullmatch(data)) for tick, kind, data in metas if kind == midi.PRIVATE)
    return sorted({tick: float(match[1]) for tick, match in matches if match}.items())
