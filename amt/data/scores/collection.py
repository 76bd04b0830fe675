"""`NAME.scores.zip`: thousands of scores in a few megabytes, each of which is unpacked only when it is played.

`index.json` lists each score's name and genre. The archive's other files are the scores, named by their place in that
list. Each is a line of JSON, with its parts and the columns of its tables, and then those tables as whole numbers.
Times are milliseconds: a row's first is counted from the row before, and its others from its first.
"""

import io
import json
import zipfile
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from dataclasses import asdict
from functools import lru_cache, partial
from pathlib import Path
from typing import BinaryIO

import numpy as np

from amt.data.pieces import file_key
from amt.errors import AmtError
from amt.formats import read_bytes
from amt.formats.musicxml.container import ZIP_ERRORS
from amt.music.performance import Performance
from amt.synthesis.composing.repertoire import Entry, Genre, genre_of

SUFFIX = ".scores.zip"
VERSION = 1

_INDEX = "index.json"
_WHOLE_NUMBER = np.dtype("<i4")
_LARGEST = 10**9


def write_collection(scores: Iterable[tuple[str, Performance]], file: BinaryIO) -> None:
    """Of named scores. Pitches and velocities are rounded to whole numbers."""
    listed = []
    with zipfile.ZipFile(file, "w") as archive:
        for number, (name, score) in enumerate(scores):
            archive.writestr(zipfile.ZipInfo(str(number)), _packed(score), zipfile.ZIP_LZMA)
            listed.append((name, genre_of(score)))
        index = json.dumps({"version": VERSION, "scores": listed})
        archive.writestr(zipfile.ZipInfo(_INDEX), index, zipfile.ZIP_LZMA)


def read_collection(path: Path) -> list[Entry]:
    key = file_key(path)
    with _blaming(path):
        archive = _archive(path, key)
        index = json.loads(archive.read(_INDEX))
        if index["version"] != VERSION:
            raise ValueError(f"it has version {index['version']!r:.20}, not {VERSION}")
        return [
            Entry(str(name), Genre(genre), f"{archive.getinfo(str(number)).CRC:x}", partial(_load, path, key, number))
            for number, (name, genre) in enumerate(index["scores"])
        ]


@lru_cache(maxsize=16)
def _archive(path: Path, key: str) -> zipfile.ZipFile:
    """In memory, since forked workers would share an open file's position."""
    return zipfile.ZipFile(io.BytesIO(read_bytes(path)))


def _load(path: Path, key: str, number: int) -> Performance:
    with _blaming(path):
        return _unpacked(_archive(path, key).read(str(number)))


@contextmanager
def _blaming(path: Path) -> Iterator[None]:
    try:
        yield
    except (*ZIP_ERRORS, TypeError, LookupError, AttributeError, AmtError) as error:
        raise AmtError(f"{path}: is not a collection of scores, or is damaged ({error!s:.100})") from error


def _packed(score: Performance) -> bytes:
    shapes = {}
    blocks = []
    for name, table in score.tables().items():
        columns = list(table.columns)
        values = np.rint(np.array(list(table.columns.values())) * _scales(columns)).clip(-_LARGEST, _LARGEST)
        if "part" in columns:  # a player's own notes resemble each other most
            values = values[:, np.argsort(table.part, kind="stable")]
        values[_later_times(columns)] -= values[0]
        values[0] = np.diff(values[0], prepend=0)
        shapes[name] = (columns, len(table))
        blocks.append(values.ravel())
    header = json.dumps({"parts": [asdict(part) for part in score.parts], "tables": shapes})
    # All lowest bytes come first, and then all second bytes, which leaves long runs of zeros.
    planes = np.concatenate(blocks).astype(_WHOLE_NUMBER).view(np.uint8).reshape(-1, _WHOLE_NUMBER.itemsize).T
    return header.encode() + b"\n" + planes.tobytes()


def _unpacked(data: bytes) -> Performance:
    line, _, planes = data.partition(b"\n")
    header = json.loads(line)
    numbers = np.frombuffer(planes, np.uint8).reshape(_WHOLE_NUMBER.itemsize, -1).T.ravel().view(_WHOLE_NUMBER)
    stored = {"parts": header["parts"]}
    for name, (columns, rows) in header["tables"].items():
        block, numbers = np.split(numbers, [len(columns) * rows])
        values = block.reshape(len(columns), rows).astype(float)
        values[0] = values[0].cumsum()
        values[_later_times(columns)] += values[0]
        stored[name] = dict(zip(columns, values / _scales(columns), strict=True))
    return Performance.from_dict(stored)


def _scales(columns: list[str]) -> np.ndarray:
    return np.array([[1000 if name.endswith(("_s", "_per_minute")) else 1] for name in columns])


def _later_times(columns: list[str]) -> list[int]:
    return [index for index, name in enumerate(columns) if index and name.endswith("_s")]
