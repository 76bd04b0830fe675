"""Our own JSON, which holds a whole performance and reads back without loss.

It is one object: `format`, `version`, and the fields of `Performance` that are known. A table is an object of columns.
"""

import json
import math
from pathlib import Path
from typing import Any, BinaryIO

import numpy as np

from amt.errors import AmtError
from amt.formats.base import MAX_S, Format, Source, WriteOptions, check_times
from amt.music.grid import MultiF0
from amt.music.performance import TABLES, Performance

MARK = "amt.performance"
VERSION = 1


def write_json(performance: Performance, file: BinaryIO, options: WriteOptions) -> None:
    """A field a line."""
    check_times(performance, earliest_s=-math.inf)
    stored = {"format": MARK, "version": VERSION} | performance.to_dict()
    lines = [f'"{name}": {json.dumps(value, default=lambda array: array.tolist())}' for name, value in stored.items()]
    file.write(("{\n" + ",\n".join(lines) + "\n}\n").encode())


def read_json(source: Source) -> Performance:
    try:
        stored = json.loads(source.data)
    except (ValueError, RecursionError) as error:
        raise AmtError(f"is not JSON, or is cut off ({error})") from error
    if not isinstance(stored, dict) or stored.pop("format", None) != MARK:
        raise AmtError(f'is JSON of another kind: the files that amt writes have "format": "{MARK}"')
    if (version := stored.pop("version", None)) != VERSION:
        raise AmtError(f"has format version {version!r:.20}, and this amt reads only version {VERSION}")
    try:
        _check_columns(stored)
        performance = Performance.from_dict(stored)
        _check_fields(performance)
    except (ValueError, TypeError, LookupError, AttributeError, OverflowError) as error:
        raise AmtError(f"is damaged ({type(error).__name__}: {error!s:.200})") from error
    return performance


def is_ours(path: Path) -> bool:
    """By how it begins. One that cannot be read counts, so that its reader says why."""
    try:
        with open(path, "rb") as file:
            return MARK.encode() in file.read(200)
    except OSError:
        return True


def _check_columns(stored: dict[str, Any]) -> None:
    for name in stored.keys() & {*TABLES, "frames"}:
        shapes = {np.shape(values) for values in stored[name].values()}
        if any(len(shape) != 1 for shape in shapes) or (name in TABLES and len(shapes) > 1):
            raise AmtError(f"the columns of {name} must be lists of numbers, all of one length")


def _check_fields(performance: Performance) -> None:
    """Those that are not tables, which check themselves."""
    for time_s, hz in [(0, performance.tuning_hz), *performance.tuning_changes]:
        if not (0 <= time_s <= MAX_S and 1 <= hz <= 10_000):
            raise AmtError(f"a tuning of {hz:g} Hz from {time_s:g} s cannot be")
    if not 0 <= performance.end_s <= MAX_S:
        raise AmtError(f"a duration of {performance.end_s:g} s cannot be")
    for part in performance.parts:
        if not isinstance(part.name, str) or part.instrument not in range(129):
            raise AmtError("a part needs a name, and an instrument from 0 to 128")
    if performance.frames is not None and not _fit_together(performance.frames):
        raise AmtError("the times, frames and pitches of its Multi-F0 do not fit each other")


def _fit_together(frames: MultiF0) -> bool:
    return bool(
        len(frames.frame) == len(frames.pitch)
        and (np.diff(frames.frame, prepend=0) >= 0).all()
        and (frames.frame < len(frames.times_s)).all()
        and (np.abs(frames.times_s) <= MAX_S).all()
        and (np.diff(frames.times_s) > 0).all()
        and np.isfinite(frames.pitch).all()
    )


# Folders often hold an unrelated NAME.json beside NAME.wav, so as labels the name must say that it holds notes.
FORMATS = [Format("json", ".json", read_json, write_json, label_suffixes=(".notes.json",), label_rank=0)]
