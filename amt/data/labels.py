"""Choosing among several files that all claim to hold one recording's notes."""

from collections.abc import Callable, Mapping, Sequence
from pathlib import Path

import numpy as np

from amt.errors import AmtError
from amt.formats import suffix_of
from amt.music.grid import frame_times, piano_roll
from amt.music.notes import Notes

_ROUNDING_S = 0.005
_SAME_FRAMES = 0.98  # formats differ a little on where a pedalled note ends


def listed_suffixes(setting: str | Sequence[str] | None) -> list[str]:
    """One suffix or several from a setting, as in `.mid`, `MID` or `[.mid,.jams]`."""
    given = [setting] if isinstance(setting, str) else setting or []
    return [str(suffix).lower().lstrip(".-") for suffix in given]


def agreed_suffix(candidates: Mapping[str, Path], read: Callable[[str], Notes], setting: str) -> str:
    """The first of the candidates' suffixes, if all hold the same notes. Else the user must choose, by `setting`."""
    first, *others = candidates
    for other in others:
        choice = f"choose with {setting}={first} or {other}"
        try:
            same = _agree(read(first), read(other), by_frames=suffix_of("f0") in (first, other))
        except AmtError as error:
            raise AmtError(*error.args, f"; if that file holds no notes, {choice}") from error
        if not same:
            raise AmtError(f"{candidates[first]} and {candidates[other].name}: hold different notes; {choice}")
    return first


def _agree(one: Notes, other: Notes, by_frames: bool) -> bool:
    """Multi-F0 joins repeated notes, so it is compared by its frames alone."""
    times_s = frame_times(max(one.end_s, other.end_s))
    rolls = [piano_roll(notes, times_s) for notes in (one, other)]
    edges = len(one) + len(other)  # each may move a frame by rounding
    differing = np.count_nonzero(rolls[0] != rolls[1])
    if differing > edges + (1 - _SAME_FRAMES) * np.count_nonzero(rolls[0]):
        return False
    return by_frames or (len(one) == len(other) and np.allclose(_onsets(one), _onsets(other), 0, _ROUNDING_S))


def _onsets(notes: Notes) -> np.ndarray:
    """Key by key."""
    return notes.onset_s[np.argsort(np.rint(notes.pitch), kind="stable")]
