"""What a format is, and what its reader and writer are given.

Readers and writers never see a path and never name the file. They raise `AmtError`, and `amt.formats` adds the name.
"""

import re
from collections.abc import Callable
from dataclasses import dataclass
from fractions import Fraction
from typing import Any, BinaryIO

import numpy as np

from amt.errors import AmtError
from amt.music.instruments import program_of
from amt.music.notes import Notes
from amt.music.performance import TABLES, Performance

MAX_HOURS = 24
MAX_S = MAX_HOURS * 3600
"""The latest time in a file of notes, which is the length of the longest recording."""

_NOTE_VALUES = {
    4: "quarter|crotchet",
    8: "eighth|quaver",
    16: "sixteenth|semiquaver",
    32: "thirtysecond|demisemiquaver",
    64: "sixtyfourth|hemidemisemiquaver",
}


@dataclass(frozen=True)
class Source:
    """A file to be read. The units are the user's, and settle what a text file leaves open."""

    name: str
    """In lower case, without its folders."""
    data: bytes
    pitch_unit: str | None = None
    time_unit: str | None = None
    players: bytes | None = None
    """The `NAME.players` beside a table of notes, which has a line for each of its rows."""


@dataclass(frozen=True)
class WriteOptions:
    """The user's wishes. Each writer heeds those that mean something in its format."""

    tempo_bpm: float | None = None
    """One fixed tempo. It moves the beats, never the notes."""
    instrument: int | None = None
    """The pitched notes alone, as one track or part on this General MIDI program."""
    shortest: Fraction | None = None
    """The shortest value in a score, in quarter notes."""
    title: str = ""
    """Of a score. It is text of the user's, and may hold anything."""

    def __post_init__(self) -> None:
        if self.tempo_bpm is not None and not 10 <= self.tempo_bpm <= 1000:
            raise AmtError(f"the tempo must be between 10 and 1000 beats a minute, not {self.tempo_bpm}")

    @classmethod
    def of(
        cls,
        tempo_bpm: float | None = None,
        instrument: int | str | None = None,
        shortest: int | str | None = None,
        title: str = "",
    ) -> WriteOptions:
        """As a user gives them, with the instrument and the note value as numbers or names."""
        program = None if instrument is None else program_of(instrument)
        return cls(tempo_bpm, program, None if shortest is None else _note_value(shortest), title)


def _note_value(given: int | str) -> Fraction:
    """In quarters, from `16`, `1/16`, `16th`, `sixteenth` or `semiquaver`."""
    text = re.sub(r"[\s_-]", "", str(given).lower())
    for in_a_whole, names in _NOTE_VALUES.items():
        if re.fullmatch(rf"((1/)?{in_a_whole}(th|nd)?|{names})(note)?s?", text):
            return Fraction(4, in_a_whole)
    raise AmtError(f"{given!r:.40} is not a note value; give 4, 8, 16, 32 or 64, where 16 is a sixteenth")


@dataclass(frozen=True)
class Format:
    """One row of the table of formats."""

    name: str
    suffix: str
    """What follows NAME in the files that we write."""
    read: Callable[[Source], Performance] | None = None
    write: Callable[[Performance, BinaryIO, WriteOptions], object] | None = None
    other_suffixes: tuple[str, ...] = ()
    """Further endings by which its files are known. Among all formats, the longest ending that fits wins."""
    name_pattern: str | None = None
    """For a data set whose files are known by their whole name, and not by `suffix`: a regular expression."""
    label_suffixes: tuple[str, ...] | None = None
    """The endings that are looked for beside a recording. By default `suffix`, if the format can be read."""
    label_rank: int = 50
    """Where a recording has several label files that agree, the lowest rank is read."""
    companion: bool = False
    """It holds labels other than notes, such as beats, and so goes with a file of notes and never stands for one."""


class LineError(AmtError):
    """A fault in a text file. Its message begins with the line, as in `line 4: the offset is missing`."""


def outside_midi(pitch: np.ndarray) -> np.ndarray:
    """Whether the nearest key to each pitch lies outside 0 to 127."""
    return (pitch < -0.5) | (pitch >= 127.5)


def check_pitches(notes: Notes) -> None:
    """For the writers of formats that hold MIDI's range of pitches."""
    refuse_notes(notes, outside_midi(notes.pitch), "is outside MIDI 0 to 127")


def check_times(performance: Performance, earliest_s: float = 0.0) -> None:
    """Refuse the first event that lies before `earliest_s` or after the limit."""
    limits = f"lies outside the times that the format holds, 0 s to {MAX_HOURS} hours"
    for name, table in performance.tables().items():
        if isinstance(table, Notes):
            refuse_notes(table, (table.onset_s < earliest_s) | (table.offset_s > MAX_S), limits)
        for column, values in table.columns.items():
            if column.endswith("_s") and (wrong := ~np.isfinite(values) | (values > MAX_S)).any():
                raise AmtError(f"the time {values[wrong][0]:g} s among the {name} {limits}")
    if not 0 <= performance.end_s <= MAX_S:
        raise AmtError(f"the duration of {performance.end_s:g} s {limits}")


def known_table(performance: Performance, name: str) -> Any:
    """For a format that holds one table. Its empty file would say that there is none, which is true only of silence."""
    table = getattr(performance, name)
    if table is None and (performance.notes or performance.drums):
        raise AmtError(f"cannot be written, since the {name} of this music are not known")
    return TABLES[name]() if table is None else table


def refuse_notes(notes: Notes, wrong: np.ndarray, cause: str) -> None:
    """Name the first note that is `wrong`, if any is."""
    if wrong.any():
        note = notes[int(wrong.argmax())]
        raise AmtError(f"the note of pitch {note.pitch:g} from {note.onset_s:g} to {note.offset_s:g} s {cause}")
