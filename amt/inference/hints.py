"""Tempos and times as people type them. Metres and keys are read by `amt.music.signatures`."""

import re
from typing import Any

from amt.errors import AmtError
from amt.formats.base import MAX_HOURS, MAX_S
from amt.formats.text.cells import number

_SLOWEST = 20
_FASTEST = 400
_CLOCK = re.compile(r"(?:([0-9]{1,2}):)?([0-9]{1,4}):([0-5][0-9](?:[.,][0-9]*)?)")


def tempo_of(given: Any) -> float:
    """Beats a minute, from `90` or `92.5 bpm`."""
    tempo = number(str(given).strip().lower().removesuffix("bpm").strip())
    if tempo is None or not _SLOWEST <= tempo <= _FASTEST:
        raise AmtError(f"{given!r:.40} is not a tempo; give {_SLOWEST} to {_FASTEST} beats a minute")
    return tempo


def seconds_of(given: Any) -> float:
    """From `62.5`, `62,5 s`, `1:02.5` or `0:01:02.5`."""
    text = str(given).strip().removesuffix("s").strip()
    if clock := _CLOCK.fullmatch(text):
        return 3600 * int(clock[1] or 0) + 60 * int(clock[2]) + float(clock[3].replace(",", "."))
    time_s = number(text)
    if time_s is None or not 0 <= time_s <= MAX_S:
        raise AmtError(f"{given!r:.40} is not a time; give seconds from 0 to {MAX_HOURS} hours, as in 62.5 or 1:02.5")
    return time_s
