"""Reading and writing notes. `read_notes` picks the reader by the file's name."""

from pathlib import Path

from amt.errors import AmtError
from amt.files.naming import FORMATS
from amt.music.notes import Notes
from amt.music.performance import Performance

LABEL_SUFFIXES = (".notes.tsv", ".notes.txt", ".notes.csv", ".tsv", ".csv", ".jams", ".txt", ".mid", ".midi", ".f0.txt")
"""Where a recording has several label files that agree, the first of these is read."""

MAX_LABEL_BYTES = 200_000_000


def read_notes(path: str | Path, pitch_unit: str | None = None, time_unit: str | None = None) -> Notes:
    """Read a label file. The units settle what a text file leaves open; see `amt.formats.note_table`."""
    from amt.formats import midi, multi_f0, note_table, research

    path = Path(path)
    name = path.name.lower()
    if name.endswith((".mid", ".midi")):
        return midi.read_midi(path)
    if name.endswith(".jams"):
        return research.read_jams(path)
    if name.endswith(".mat"):
        return research.read_bach10(path)
    if name.endswith(".f0.txt"):
        return multi_f0.read_multi_f0(path).to_notes()
    return note_table.read_note_table(path, pitch_unit, time_unit)


def read_performance(path: str | Path, pitch_unit: str | None = None, time_unit: str | None = None) -> Performance:
    return Performance(read_notes(path, pitch_unit, time_unit))


def label_suffixes() -> tuple[str, ...]:
    return LABEL_SUFFIXES


def suffix_of(format: str) -> str:
    return FORMATS[format]


def read_bytes(path: Path) -> bytes:
    try:
        if path.stat().st_size > MAX_LABEL_BYTES:
            raise AmtError(f"{path}: is larger than the limit of {MAX_LABEL_BYTES // 10**6} MB for a label file")
        return path.read_bytes()
    except OSError as error:
        raise AmtError(f"{path}: cannot be read: {error.strerror}") from error
