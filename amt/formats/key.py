"""`NAME.key`: a key such as `Eb major`. Where the key changes, each line begins with its time in seconds."""

import re
from typing import BinaryIO

from amt.formats.base import Format, LineError, Source, WriteOptions, known_table
from amt.formats.text.cells import COMMENT, number, read_rows
from amt.music.events import Keys
from amt.music.performance import Performance
from amt.music.signatures import key_named

_LINE = re.compile(r"(?:(?P<time>\d[\d.,]*) +)?(?:key[ :=]*)?(?P<name>.*)", re.IGNORECASE)


def read_key(source: Source) -> Performance:
    rows: list[tuple[float, int, bool]] = []
    title = None
    for line, cells in read_rows(source.data):
        text = " ".join(filter(None, cells))
        fault = LineError(f"line {line}: {text[:40]!r} is not a key such as Eb major or F# minor")
        match = _LINE.fullmatch(text)
        if match and (key := key_named(match["name"])):
            time_s = number(match["time"] or "0")
            if time_s is None or (rows and not match["time"]):
                raise LineError(f"line {line}: where there are several keys, each needs its time in seconds before it")
            rows.append((time_s, *key))
        elif not COMMENT.match(text):
            if rows or number(cells[0]) is not None:
                raise fault
            title = fault
    if title and not rows:
        raise title
    return Performance(keys=Keys(rows))


def write_key(performance: Performance, file: BinaryIO, options: WriteOptions) -> None:
    keys = known_table(performance, "keys")
    for time_s, key in zip(keys.time_s, keys, strict=True):
        start = f"{time_s:.4f}\t" if len(keys) > 1 else ""
        file.write(f"{start}{key.name}\n".encode())


FORMATS = [Format("key", ".key", read_key, write_key, (".key.txt",), companion=True)]
