"""Settling the units of a text file's times and pitches.

A unit is taken from the header, else from the user's setting, else from the file's name, else from values that allow
one reading only. Where none of these settles it, the file is refused.
"""

import re

import numpy as np

from amt.errors import AmtError, Setting
from amt.formats.text.cells import WHOLE, number
from amt.music.pitch import hz_to_midi

PITCH_UNIT = Setting("pitch_unit")
TIME_UNIT = Setting("time_unit")


def per_second(declared: str | None, setting: str | None) -> float | None:
    """How many of a column's units make a second, by its header or else the setting. None if neither says."""
    in_samples = declared in ("sample", "samples")
    unit = str(setting or "").lower() if declared is None or in_samples else declared
    if not unit and in_samples:
        raise unsettled_times()
    if not unit:
        return None
    if re.fullmatch("s|secs?|seconds?", unit):
        return 1.0
    if re.fullmatch("ms|milliseconds?", unit):
        return 1000.0
    if (rate := number(unit)) and rate > 0:
        return rate
    raise AmtError(TIME_UNIT, f" must be s, ms or a sample rate, not {unit}")


def unsettled_times() -> AmtError:
    return AmtError("the times may be samples or milliseconds; set ", TIME_UNIT, " to s, ms or the sample rate")


def has_thousands_separators(times: list[str], rate: float) -> bool:
    """Whether the marks in times that are not seconds, as in 3,623, are thousands separators and not decimal marks."""
    if rate == 1 or not all(time.isdigit() or WHOLE.fullmatch(time) for time in times):
        return False
    marked = [time for time in times if "," in time or "." in time]
    if marked and rate <= 1000 and all(map(number, marked)):  # a fraction of a sample makes no sense, but of these does
        raise AmtError(f"the time {marked[0]} may hold a decimal mark or a thousands separator; remove it")
    return bool(marked)


def pitches_are_hz(pitches: np.ndarray, unit: str | None, file_name: str) -> bool:
    """`.notes.tsv` holds MIDI numbers, and `.notes.txt` Hz unless its values look like MIDI numbers."""
    if unit:
        if str(unit).lower() not in ("midi", "hz"):
            raise AmtError(PITCH_UNIT, f" must be midi or hz, not {unit}")
        return unit.lower() == "hz"
    if file_name.endswith(".notes.tsv"):
        return False
    if pitches.max() > 127.5:
        return True
    whole = not (pitches % 1).any()
    if file_name.endswith(".notes.txt"):
        if not whole or _are_hz_of_semitones(pitches):
            return True
    elif whole:
        return False
    raise AmtError("the pitches could be Hz or MIDI numbers; set ", PITCH_UNIT, " to hz or midi")


def _are_hz_of_semitones(values: np.ndarray) -> bool:
    if values.min() <= 0:
        return False
    pitches = hz_to_midi(values)
    return bool((np.abs(pitches - np.rint(pitches)) < 0.1).all())
