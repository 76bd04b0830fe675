"""`NAME.key`: a key such as `Eb major`. Where the key changes, each line begins with its time in seconds."""

import re
from typing import BinaryIO

from amt.formats.base import Format, LineError, Source, WriteOptions, known_table
from amt.formats.text.cells import COMMENT, number, read_rows
from amt.music.events import Keys
from amt.music.performance import Performance

_FIFTHS = "FCGDAEB"
_LINE = re.compile(
    r"(?:(?P<time>\d[\d.,]*) +)?(?:key[ :=]*)?"
    r"(?P<letter>[A-G])[ _-]?(?:(?P<sharp>[#♯]|sharp)|(?P<flat>[b♭]|flat))?[ :_-]*(?P<mode>maj(?:or)?|min(?:or)?|m)?",
    re.IGNORECASE,
)


def key_signature(letter: str, accidental: int, minor: bool) -> int:
    """The sharps of a key, where flats are negative. One that no signature spells, as D# major, gets its twin's."""
    sharps = _FIFTHS.index(letter.upper()) - 1 + 7 * accidental - 3 * minor
    return sharps if abs(sharps) <= 7 else (sharps + 5) % 12 - 5


def read_key(source: Source) -> Performance:
    """`Eb major`, `Eb:maj`, `E-flat major` and `Eb` are one key, and `C#m` is a minor one."""
    rows: list[tuple[float, int, bool]] = []
    title = None
    for line, cells in read_rows(source.data):
        text = " ".join(filter(None, cells))
        fault = LineError(f"line {line}: {text[:40]!r} is not a key such as Eb major or F# minor")
        if key := _LINE.fullmatch(text):
            if key["letter"].islower() and not key["mode"]:  # which some write for minor
                raise fault
            time_s = number(key["time"] or "0")
            if time_s is None or (rows and not key["time"]):
                raise LineError(f"line {line}: where there are several keys, each needs its time in seconds before it")
            minor = key["mode"] == "m" or (key["mode"] or "").lower().startswith("min")
            rows.append((time_s, key_signature(key["letter"], bool(key["sharp"]) - bool(key["flat"]), minor), minor))
        elif not COMMENT.match(text):
            if rows or number(cells[0]) is not None:
                raise fault
            title = fault
    if title and not rows:
        raise title
    return Performance(keys=Keys(rows))


def write_key(performance: Performance, file: BinaryIO, options: WriteOptions) -> None:
    keys = known_table(performance, "keys")
    for time_s, sharps, minor in zip(keys.time_s, keys.sharps, keys.minor, strict=True):
        accidental, letter = divmod(sharps + 1 + 3 * minor, 7)
        name = _FIFTHS[letter] + {-1: "b", 0: "", 1: "#"}[accidental]
        start = f"{time_s:.4f}\t" if len(keys) > 1 else ""
        file.write(f"{start}{name} {'minor' if minor else 'major'}\n".encode())


FORMATS = [Format("key", ".key", read_key, write_key, (".key.txt",), companion=True)]
