"""Notes as rows of text: TSV, MIREX Note Tracking, MAPS, MusicNet, Audacity's labels and spreadsheets.

Without a header the columns are onset, offset, pitch, then optionally velocity and instrument. A unit is taken
from the header, else from the caller, else from the file's name (`.notes.tsv` holds MIDI numbers, `.notes.txt`
Hz), else from values that allow one reading only. Where none of these settles it, the file is refused.
"""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from amt.audio import MAX_HOURS
from amt.errors import AmtError
from amt.formats.cells import THOUSANDS, Row, number, read_rows
from amt.music.notes import Notes
from amt.music.pitch import CONCERT_A_HZ, hz_to_midi, midi_to_hz, named_pitch

_HEADINGS = {
    "onset": r"(note)?(onset|start|begin|on)(time)?|time|from",
    "offset": r"(note)?(offset|end|stop|off)(time)?|to",
    "duration": r"(note)?(duration|dur|length)",
    "pitch": r"(midi)?(pitch|note|key)(number|name|midi)?|midi(number)?|freq(uency)?|f0|hz|label",
    "velocity": r"(midi)?vel(ocity)?",
    "instrument": r"instrument|program",
}
_UNITS = r"(in)?(?P<unit>s|secs?|seconds?|ms|milliseconds?|samples?|hz|midi)?"
_POSITIONAL = ("onset", "offset", "pitch", "velocity", "instrument")
_NOTE_NAME = re.compile(r"([A-Ga-g])([#♯]{0,2}|[b♭]{0,2})(-?[0-9])")
_SECONDS = re.compile("s|secs?|seconds?")
_MUSICNET = {"start_time", "end_time", "instrument", "note"}
_MUSICNET_RATE = "44100"


@dataclass
class _Layout:
    columns: dict[str, int]
    units: dict[str, str]


def read_note_table(
    path: Path, pitch_unit: str | None = None, time_unit: str | None = None, order: tuple[str, ...] = _POSITIONAL
) -> Notes:
    """`pitch_unit` is `midi` or `hz`; `time_unit` is `s`, `ms` or a sample rate. `order` names headless columns."""
    layout, rows = _find_table(path, read_rows(path), order)
    if not rows:
        return Notes()

    def column(role: str) -> np.ndarray:
        return np.array([_value(path, row, layout.columns[role], role) for row in rows])

    def optional(role: str, highest: int) -> np.ndarray:
        index = layout.columns.get(role, -1)
        values = np.array([number(cells[index]) or 0 if 0 <= index < len(cells) else 0 for _, cells in rows])
        return values if ((values >= 0) & (values <= highest) & (values % 1 == 0)).all() else np.zeros(len(rows))

    end_role = "offset" if "offset" in layout.columns else "duration"
    onset_unit = layout.units.get("onset") or layout.units.get(end_role)
    end_unit = layout.units.get(end_role, onset_unit)
    units = {layout.columns["onset"]: onset_unit or time_unit, layout.columns[end_role]: end_unit or time_unit}
    _ungroup(path, rows, {index: str(unit or "s") for index, unit in units.items()})
    onset, end = column("onset"), column(end_role)
    lengths = end - onset if end_role == "offset" else end
    onset_s = onset / _per_second(path, onset_unit, time_unit, onset, lengths)
    end_s = end / _per_second(path, end_unit, time_unit, onset, lengths)
    offset_s = end_s if end_role == "offset" else onset_s + end_s
    pitch = column("pitch")
    named = np.array([number(cells[layout.columns["pitch"]]) is None for _, cells in rows])
    if not named.all() and _in_hz(path, layout.units.get("pitch", pitch_unit), pitch[~named]):
        pitch = np.where(named, pitch, hz_to_midi(pitch.clip(min=1e-9)))

    for wrong, cause in (
        (
            offset_s < onset_s,
            "the note ends before it starts; the columns are onset, offset, pitch unless a header says otherwise",
        ),
        (
            np.full(len(rows), np.median(pitch) < 12),
            "the pitches are below any instrument's; check the columns and data.pitch_unit",
        ),
        (onset_s < -1, "the onset is negative"),
        (offset_s > MAX_HOURS * 3600, f"the note ends after the limit of {MAX_HOURS} hours; check data.time_unit"),
        ((pitch < -0.5) | (pitch > 127.5), "the pitch is outside MIDI 0 to 127; check data.pitch_unit (midi or hz)"),
    ):
        if wrong.any():
            raise AmtError(f"{path}, line {rows[wrong.argmax()][0]}: {cause}")
    notes = Notes.from_columns(onset_s, offset_s, pitch, optional("velocity", 127), optional("instrument", 128))
    return notes.clip(np.inf)


def _find_table(path: Path, rows: Iterator[Row], order: tuple[str, ...]) -> tuple[_Layout, list[Row]]:
    """Skip titles, read the header if there is one, and return the rows of notes."""
    layout, header, title = None, None, None
    table: list[Row] = []
    for line, cells in rows:
        first = next(cell for cell in cells if cell)
        if first.startswith("\\") or cells == header:  # Audacity's frequency rows; a header repeated by joining files
            continue
        if not table and (found := _read_header(path, line, cells)):
            layout, header = found, cells
        elif first.startswith("#") and first[1:2] not in ("N", "V", "R", "D"):  # a comment, not a spreadsheet's #N/A
            continue
        elif table or _holds_a_note(cells) or (layout and any(number(cell) is not None for cell in cells)):
            table.append((line, cells))
        else:
            title = title or line
    if layout:
        return layout, table
    if title and not table:
        raise AmtError(f"{path}, line {title}: expected rows of onset, offset and pitch")
    used = sorted({index for _, cells in table for index, cell in enumerate(cells) if cell})
    if table and len(used) < 3:
        raise AmtError(f"{path}, line {table[0][0]}: expected onset, offset and pitch, found {len(used)} columns")
    return _Layout(dict(zip(order, used, strict=False)), {}), table


def _holds_a_note(cells: list[str]) -> bool:
    filled = [cell for cell in cells if cell]
    values = sum(number(cell) is not None or bool(_NOTE_NAME.fullmatch(cell)) for cell in filled)
    return (values >= 2 and 2 * values > len(filled) - 1) or (1 < len(filled) < 4 and number(filled[0]) is not None)


def _read_header(path: Path, line: int, cells: list[str]) -> _Layout | None:
    layout = _Layout({}, {})
    names = [cell.lower() for cell in cells if cell != "#"]
    for index, cell in enumerate(names):
        name = re.sub(r"[^a-z0-9]", "", cell)
        for role, pattern in _HEADINGS.items():
            if (match := re.fullmatch(f"(?:{pattern}){_UNITS}", name)) and role not in layout.columns:
                layout.columns[role] = index
                if role == "pitch" and (unit := re.search("midi|hz|freq|f0", name)):
                    layout.units[role] = "midi" if unit[0] == "midi" else "hz"
                elif role != "pitch" and match["unit"]:
                    layout.units[role] = match["unit"]
    if len(layout.columns) < 2 or any(number(cell) is not None for cell in cells):
        return None
    if not ({"onset", "pitch"} <= set(layout.columns) and {"offset", "duration"} & set(layout.columns)):
        raise AmtError(f"{path}, line {line}: the header needs columns named onset, offset (or duration) and pitch")
    if set(names) >= _MUSICNET and "start_beat" in names:
        layout.units.update(onset=_MUSICNET_RATE, offset=_MUSICNET_RATE, pitch="midi")
    return layout


def _value(path: Path, row: Row, index: int, role: str) -> float:
    line, cells = row
    cell = cells[index] if index < len(cells) else ""
    if (value := number(cell)) is not None:
        return value
    if role == "pitch" and (name := _NOTE_NAME.fullmatch(cell)):
        letter, accidentals, octave = name.groups()
        shift = len(accidentals) * (1 if accidentals[:1] in "#♯" else -1)
        return named_pitch(letter, shift, int(octave))
    raise AmtError(
        f"{path}, line {line}: " + (f"the {role} {cell[:40]!r} is not a number" if cell else f"the {role} is missing")
    )


def _ungroup(path: Path, rows: list[Row], units: dict[int, str]) -> None:
    """Drop thousands separators from the columns of samples or milliseconds, where 3,623 would pass for a fraction."""
    columns = [index for index, unit in units.items() if not _SECONDS.fullmatch(unit)]
    if not all(index < len(cells) and THOUSANDS.fullmatch(cells[index]) for _, cells in rows for index in columns):
        return
    times = [cells[index] for _, cells in rows for index in columns]
    marked = [cell for cell in times if not cell.isdigit()]
    coarse = any(unit.startswith("m") or 0 < (number(unit) or 0) <= 1000 for unit in units.values())
    if marked and coarse and all(map(number, marked)):
        raise AmtError(f"{path}: the time {marked[0]} may hold a decimal mark or a thousands separator; remove it")
    for _, cells in rows:
        for index in columns:
            cells[index] = re.sub(r"\D", "", cells[index])


def _per_second(
    path: Path, declared: str | None, setting: str | None, onsets: np.ndarray, lengths: np.ndarray
) -> float:
    unit = str(setting or "") if declared in (None, "sample", "samples") else declared
    if not unit:
        whole = not (onsets % 1).any() and not (lengths % 1).any()
        if declared or np.median(lengths) >= (20 if whole else 60):
            raise AmtError(
                f"{path}: the times may be samples or milliseconds; set data.time_unit to s, ms or the sample rate"
            )
        return 1.0
    if _SECONDS.fullmatch(unit) or re.fullmatch("ms|milliseconds?", unit):
        return 1000.0 if unit.startswith("m") else 1.0
    if (rate := number(unit)) and rate > 0:
        return rate
    raise AmtError(f"data.time_unit must be s, ms or a sample rate, not {unit}")


def _in_hz(path: Path, unit: str | None, values: np.ndarray) -> bool:
    if unit:
        if unit.lower() not in ("midi", "hz"):
            raise AmtError(f"data.pitch_unit must be midi or hz, not {unit}")
        return unit.lower() == "hz"
    name, whole = path.name.lower(), not (values % 1).any()
    if name.endswith(".notes.tsv"):
        return False
    if values.max() > 127.5:
        return True
    on_semitones = bool(values.min() > 0 and (np.abs((hz_to_midi(values) + 0.5) % 1 - 0.5) < 0.1).all())
    if name.endswith(".notes.txt"):
        if on_semitones or not whole:
            return True
    elif whole:
        return False
    raise AmtError(f"{path}: the pitches could be Hz or MIDI numbers; set data.pitch_unit to hz or midi")


def format_tsv(notes: Notes) -> str:
    """Onset, offset and MIDI pitch, then velocity and instrument where any note has one."""
    width = 5 if notes.instrument.any() else 4 if notes.velocity.any() else 3
    return "".join(
        "\t".join([f"{a:.4f}", f"{b:.4f}", *(f"{value:g}" for value in rest[: width - 2])]) + "\n"
        for a, b, *rest in notes
    )


def format_note_tracking(notes: Notes, tuning_hz: float = CONCERT_A_HZ) -> str:
    """MIREX Note Tracking: onset, offset and Hz."""
    rows = zip(
        notes.onset_s.tolist(), notes.offset_s.tolist(), midi_to_hz(notes.pitch, tuning_hz).tolist(), strict=True
    )
    return "".join(f"{onset:.4f}\t{offset:.4f}\t{hz:.2f}\n" for onset, offset, hz in rows)
