"""One recording's label files: choosing among those that claim to hold its notes, and adding their companions."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import replace
from pathlib import Path

import numpy as np

from amt.errors import AmtError
from amt.formats import companion_suffixes, format_of, read_performance, suffix_of
from amt.music.grid import frame_times, piano_roll
from amt.music.notes import Notes
from amt.music.performance import Part, Performance

COMPANION_SUFFIXES = companion_suffixes()
"""Of the labels other than notes: `.beats`, `.key`, `.drums.tsv`, `.pedal.tsv`, `.program` and their like."""

_ROUNDING_S = 0.005
_SAME_FRAMES = 0.98  # formats differ a little on where a pedalled note ends


def with_companions(performance: Performance, files: Iterable[Path], time_unit: str | None = None) -> Performance:
    """With the beats, key, drum hits, pedal or instrument of these files, in place of any that it has.

    The notes keep their times, since their offsets are already those that sound under the pedal.
    """
    by_format: dict[str | None, tuple[Path, Performance]] = {}
    for path in files:
        labels = read_performance(path, time_unit=time_unit)
        first, first_labels = by_format.setdefault(format_of(path), (path, labels))
        if labels != first_labels:
            raise AmtError(f"{first} and {path}: are labels of one kind for one recording, and differ; remove one")
        tables = {name: table for name, table in labels.tables().items() if name != "notes"}
        if labels.beats is not None:
            tables["metres"] = None  # they described the bars that are replaced
        performance = replace(performance, **tables)
        if labels.parts:
            performance = _played_by(performance, labels.parts[0])
    return performance


def _played_by(performance: Performance, solo: Part) -> Performance:
    parts = tuple(replace(part, instrument=solo.instrument) for part in performance.parts)
    notes = performance.notes.replace(instrument=solo.instrument, part=performance.notes.part if parts else 1)
    return replace(performance, notes=notes, parts=parts or (solo,))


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
    """In the pitches that sound or else in the keys, since only one of the formats may hold bends."""
    if _sound_alike(one, other, by_frames):
        return True
    return _sound_alike(one.replace(pitch=one.key), other.replace(pitch=other.key), by_frames)


def _sound_alike(one: Notes, other: Notes, by_frames: bool) -> bool:
    """Multi-F0 joins repeated notes, so it is compared by its frames alone. A unison may be listed once."""
    one = one.without_unisons()
    other = other.without_unisons()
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
