"""Beats, drum hits and pedal presses as rows of text, each kind in a file of its own.

| File | Columns, unless a header says otherwise |
|---|---|
| `NAME.beats` | time, and optionally the place in the bar from 1 |
| `NAME.drums.tsv` | time, General MIDI key or a name such as `kick`, and optionally velocity |
| `NAME.pedal.tsv` | down and up, of the sustain pedal |

An empty file says that the music has none.
"""

import re
from collections.abc import Mapping
from typing import BinaryIO

import numpy as np

from amt.formats.base import Format, LineError, Source, WriteOptions, known_table
from amt.formats.text import units
from amt.formats.text.cells import COMMENT, Row, number, read_rows
from amt.formats.text.header import Layout, layout_of, over_columns
from amt.formats.text.table import TextTable, filled_columns
from amt.music.events import DRUMS, SUSTAIN, Beats, Hits, Pedals
from amt.music.performance import Performance

_TIME = r"(beat|hit)?(times?|timestamp|onset|start)(time)?|t|seconds|secs?"
_BEAT_HEADINGS = {
    "time": _TIME,
    "place": r"(beat|bar)?(place|position|pos|number|count)(in(the)?bar)?|beat(inbar)?|(is)?downbeat|label",
}
_DRUM_HEADINGS = {
    "time": _TIME,
    "drum": r"(generalmidi|gm|midi)?(drum|key|note|pitch)(number|name)?|midi|instrument|class|label",
    "velocity": r"(midi)?vel(ocity)?",
}
_PEDAL_HEADINGS = {
    "press": r"(pedal)?(down|press|on|onset|start)(time)?|from",
    "release": r"(pedal)?(up|release|off|offset|end|stop)(time)?|to",
}
_DRUM_NAMES = {
    "kick": r"kick(drum)?|bassdrum|kd|bd",
    "snare": r"snare(drum)?|sd",
    "hi-hat": r"hihat|hh",
    "tom": r"toms?|tt",
    "cymbal": r"cymbals?|cy",
}
_LONGEST_USUAL_GAP_S = 20
_LONGEST_BAR = 24


def read_beats(source: Source) -> Performance:
    table = _find_table(_rows_of_beats(source.data), _BEAT_HEADINGS)
    (time_s,) = _times_s(table, source, "time")
    place = _whole_numbers(table, "place", [cell or "0" for cell in table.cells("place")], np.inf)
    if len(place) > _LONGEST_BAR and (np.diff(place) == 1).all():  # they count the beats, and say nothing of bars
        return Performance(beats=Beats.from_columns(time_s))
    bars_from_0 = (place == 0) & (np.roll(place, -1) == 1) & (np.roll(place, -2) == 2)
    if bars_from_0.sum() > 1:
        table.refuse(bars_from_0, "the places in the bar count from 0, and must count from 1")
    return Performance(beats=Beats.from_columns(time_s, place))


def read_drums(source: Source) -> Performance:
    table = _find_table(list(read_rows(source.data)), _DRUM_HEADINGS)
    (time_s,) = _times_s(table, source, "time")
    key = _whole_numbers(table, "drum", list(map(_drum_key, table.cells("drum"))), 127)
    table.refuse(key < 22, "the drum is no General MIDI key, as 36 is for the kick and 38 for the snare")
    velocity = table.numbers("velocity", [cell or "0" for cell in table.cells("velocity")])
    table.refuse((velocity < 0) | (velocity > 127), "the velocity is outside 0 to 127")
    if velocity.max(initial=0) <= 1 and (velocity % 1).any():
        velocity *= 127
    return Performance(drums=Hits.from_columns(time_s, key, velocity))


def read_pedal(source: Source) -> Performance:
    table = _find_table(list(read_rows(source.data)), _PEDAL_HEADINGS)
    down_s, up_s = _times_s(table, source, "press", "release")
    table.refuse(up_s < down_s, "the pedal rises before it is pressed; the columns are down and up")
    return Performance(pedals=Pedals.from_columns(down_s, up_s))


def _rows_of_beats(data: bytes) -> list[Row]:
    """A lone column of times such as `0,217` is split at its decimal commas, and is here put together again."""
    rows = list(read_rows(data))
    numeric = [cells for _, cells in rows if any(number(cell) is not None for cell in cells)]
    if b"," not in data or not all(len(cells) <= 2 and "".join(cells).isdecimal() for cells in numeric):
        return rows
    repeats_a_time = len({cells[0] for cells in numeric}) < len(numeric)
    has_a_fraction = any(len(cell) > 2 or int(cell or 0) > 12 for cells in numeric for cell in cells[1:])
    return [(line, [",".join(cells)]) for line, cells in rows] if repeats_a_time or has_a_fraction else rows


def _find_table(rows: list[Row], headings: Mapping[str, str]) -> TextTable:
    """The events among titles and comments. The first of the `headings` is that of their time."""
    time_role = next(iter(headings))
    header: list[str] = []
    title_line = None
    events: list[Row] = []
    for line, cells in rows:
        first = next(filter(None, cells))
        has_a_number = any(number(cell) is not None for cell in cells)
        if not events and not has_a_number and time_role in layout_of(cells, headings).columns:
            header = cells
        elif cells == header or COMMENT.match(first):
            continue
        elif events or _looks_like_an_event(cells) or (header and has_a_number):
            events.append((line, cells))
        else:
            title_line = title_line or line
    if title_line and not header and not events:
        raise LineError(f"line {title_line}: expected rows of {' and '.join(list(headings)[:2])}")
    filled = filled_columns(events)
    if header and events:
        layout = layout_of(over_columns(header, events[0][1]), headings)
        _add_unnamed_column(layout, list(headings)[1], filled)
        return TextTable(events, layout, has_header=True)
    if len(filled) > 2 and all(len({*cells[filled[0] : filled[1] + 1]}) == 1 for _, cells in events):
        del filled[1]  # Audacity gives a point a start and an end
    return TextTable(events, Layout(dict(zip(headings, filled, strict=False))), has_header=False)


def _looks_like_an_event(cells: list[str]) -> bool:
    """Rather than a title. A mistyped first event must count, so that it is refused and not passed over."""
    filled = list(filter(None, cells))
    words = [cell for cell in filled if number(cell) is None]
    return len(words) < 2 and (len(words) < len(filled) or bool(re.fullmatch(r"\d[\w.,:]*", filled[0])))


def _add_unnamed_column(layout: Layout, role: str, filled: list[int]) -> None:
    """Under a heading that we do not know, the only column after the time has its usual role."""
    later = [index for index in filled if index > max(layout.columns.values(), default=0)]
    if role not in layout.columns and len(later) == 1:
        layout.columns[role] = later[0]


def _times_s(table: TextTable, source: Source, *roles: str) -> np.ndarray:
    """A row for each role. They are seconds where that is plausible, whatever the unit of the notes beside them."""
    times = np.array([table.numbers(role, table.cells(role)) for role in roles])
    declared = next(filter(None, map(table.layout.units.get, roles)), None)
    gaps = np.diff(np.unique(times))
    if declared or (len(gaps) > 1 and np.median(gaps) > _LONGEST_USUAL_GAP_S):
        rate = units.per_second(declared, source.time_unit)
        if rate is None:
            raise units.unsettled_times()
        times = times / rate
    table.refuse(times[0] < -1, f"the {roles[0]} is negative")
    return times


def _whole_numbers(table: TextTable, role: str, cells: list[str], highest: float) -> np.ndarray:
    values = table.numbers(role, cells)
    table.refuse((values % 1 != 0) | (values < 0), f"the {role} is not a whole number")
    table.refuse(values > highest, f"the {role} is over {highest}")
    return values


def _drum_key(cell: str) -> str:
    name = re.sub(r"[\s_-]", "", cell.lower())
    return next((str(DRUMS[kind][0]) for kind, names in _DRUM_NAMES.items() if re.fullmatch(names, name)), cell)


def write_beats(performance: Performance, file: BinaryIO, options: WriteOptions) -> None:
    beats = known_table(performance, "beats")
    _write_columns(file, [beats.time_s], [beats.place] if beats.place.any() else [])


def write_drums(performance: Performance, file: BinaryIO, options: WriteOptions) -> None:
    hits = known_table(performance, "drums")
    _write_columns(file, [hits.time_s], [hits.key, hits.velocity] if hits.velocity.any() else [hits.key])


def write_pedal(performance: Performance, file: BinaryIO, options: WriteOptions) -> None:
    """Parts that share a pedal share its rows."""
    pedals = known_table(performance, "pedals")
    presses = np.column_stack([pedals.down_s, pedals.up_s])[pedals.controller == SUSTAIN]
    _write_columns(file, list(np.unique(presses, axis=0).T), [])


def _write_columns(file: BinaryIO, times_s: list[np.ndarray], numbers: list[np.ndarray]) -> None:
    np.savetxt(file, np.column_stack([*times_s, *numbers]), ["%.4f"] * len(times_s) + ["%.0f"] * len(numbers), "\t")


FORMATS = [
    Format("beats", ".beats", read_beats, write_beats, (".beats.txt", ".beats.tsv", ".beats.csv"), companion=True),
    Format("drums", ".drums.tsv", read_drums, write_drums, (".drums.txt", ".drums.csv"), companion=True),
    Format("pedal", ".pedal.tsv", read_pedal, write_pedal, (".pedal.txt", ".pedal.csv"), companion=True),
]
