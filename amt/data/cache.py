"""Audio decoded once, at the model's rate, into files that are memory-mapped."""

import hashlib
import mmap
import os
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from functools import lru_cache
from pathlib import Path
from typing import BinaryIO, TypeVar

import numpy as np
from filelock import FileLock
from platformdirs import user_cache_path
from tqdm import tqdm

from amt.audio import name_of, read_blocks
from amt.data.pieces import Piece
from amt.errors import AmtError
from amt.files.folders import user_path
from amt.music.notes import Note, Notes

T = TypeVar("T")

_VERSIONS = {".f16": 2, ".notes": 2}  # raise one when the same source is read differently
# Each map holds a file descriptor. A data set that has more pieces pays for opening them as it goes.
_OPEN_MAPS = min(os.sysconf("SC_OPEN_MAX") // 2, 512) if hasattr(os, "sysconf") else 512
_SAMPLE_TYPE = np.dtype("<f2")  # 11 bits at any level, in half the space
_LARGEST = float(np.finfo(_SAMPLE_TYPE).max)


def cache_folder(folder: str | None) -> Path:
    chosen = folder or os.environ.get("AMT_CACHE")
    return user_path(chosen) if chosen else user_cache_path("amt")


class Cache:
    """An entry is named by a hash of its source and settings, and appears only once it is complete."""

    def __init__(self, folder: Path, sample_rate: int) -> None:
        self.folder, self.sample_rate = folder, sample_rate

    def samples(self, piece: Piece) -> np.ndarray:
        def write(file: BinaryIO) -> None:
            audio = piece.audio()
            for block in read_blocks(audio, self.sample_rate):
                file.write(block.clip(-_LARGEST, _LARGEST).astype(_SAMPLE_TYPE).tobytes())
            if not file.tell():
                raise AmtError(f"{name_of(audio)}: holds no samples")

        return self._entry(_map_samples, f"{piece.audio_key} {self.sample_rate}", ".f16", write)

    def notes(self, piece: Piece) -> Notes:
        return self._entry(
            _load_notes, piece.notes_key, ".notes", lambda file: file.write(piece.notes().table.tobytes())
        )

    def prepare(self, pieces: Sequence[Piece]) -> None:
        """Read every label file, then decode every recording, so that bad input shows before training starts."""
        stored = [piece for piece in pieces if not piece.generated]
        for piece in stored:
            self.notes(piece)
        pool = ThreadPoolExecutor(min(os.cpu_count() or 1, 16))
        try:
            jobs = pool.map(lambda piece: len(self.samples(piece)), stored)
            list(tqdm(jobs, "Decoding audio", len(stored), unit="file", delay=1, leave=False, disable=None))
        finally:
            pool.shutdown(cancel_futures=True)

    def _entry(self, load: Callable[[Path, str], T], key: str, suffix: str, write: Callable[[BinaryIO], object]) -> T:
        try:
            return load(self.folder, key)
        except (FileNotFoundError, NotADirectoryError):
            path = _path(self.folder, key, suffix)
        try:
            path.parent.mkdir(parents=True, exist_ok=True)
            # The lock makes other ranks wait for this entry, so one scratch name serves, and the next
            # run writes over what a killed one left.
            with FileLock(path.with_suffix(".lock")):
                if not path.exists():
                    with open(path.with_suffix(".part"), "wb") as file:
                        write(file)
                    os.replace(path.with_suffix(".part"), path)
        except OSError as error:
            raise AmtError(
                f"{self.folder}: the cache cannot be written ({error.strerror}); set data.cache_dir"
            ) from error
        return load(self.folder, key)


def _path(folder: Path, key: str, suffix: str) -> Path:
    digest = hashlib.sha256(f"{_VERSIONS[suffix]} {suffix} {key}".encode(errors="backslashreplace")).hexdigest()
    return folder / digest[:2] / f"{digest[2:32]}{suffix}"


@lru_cache(maxsize=_OPEN_MAPS)
def _map_samples(folder: Path, key: str) -> np.ndarray:
    with open(_path(folder, key, ".f16"), "rb", buffering=0) as file:
        return np.frombuffer(mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_READ), _SAMPLE_TYPE)


@lru_cache(maxsize=2048)
def _load_notes(folder: Path, key: str) -> Notes:
    return Notes(np.fromfile(_path(folder, key, ".notes")).reshape(-1, len(Note._fields)))
