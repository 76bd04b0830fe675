"""Audio decoded once, at the model's rate, into files that are memory-mapped; and labels read once."""

import base64
import hashlib
import json
import mmap
import os
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from functools import lru_cache
from pathlib import Path
from typing import Any, BinaryIO

import numpy as np
from filelock import FileLock
from platformdirs import user_cache_path
from tqdm import tqdm

from amt.audio import name_of, read_blocks
from amt.data.pieces import Piece
from amt.errors import AmtError, Setting
from amt.files.folders import user_path
from amt.music.performance import Performance

_VERSIONS = {".f16": 2, ".labels": 3}  # raise one when the same source is read differently
# Each map holds a file descriptor. A data set that has more pieces pays for opening them as it goes.
_OPEN_MAPS = min(os.sysconf("SC_OPEN_MAX") // 2, 512) if hasattr(os, "sysconf") else 512
_KEPT_LABELS = 2048
_SAMPLE_TYPE = np.dtype("<f2")  # 11 bits at any level, in half the space
_LARGEST = float(np.finfo(_SAMPLE_TYPE).max)


def cache_folder(folder: str | None) -> Path:
    chosen = folder or os.environ.get("AMT_CACHE")
    return user_path(chosen) if chosen else user_cache_path("amt")


class Cache:
    """An entry is named by a hash of its source and settings, and appears only once it is complete."""

    def __init__(self, folder: Path, sample_rate: int) -> None:
        self.folder = folder
        self.sample_rate = sample_rate

    def samples(self, piece: Piece) -> np.ndarray:
        def write(file: BinaryIO) -> None:
            audio = piece.audio()
            for block in read_blocks(audio, self.sample_rate):
                file.write(block.clip(-_LARGEST, _LARGEST).astype(_SAMPLE_TYPE).tobytes())
            if not file.tell():
                raise AmtError(f"{name_of(audio)}: holds no samples")

        return self._entry(_map_samples, f"{piece.audio_key} {self.sample_rate}", ".f16", write)

    def labels(self, piece: Piece) -> Performance:
        def write(file: BinaryIO) -> None:
            file.write(json.dumps(piece.labels().to_dict(), default=_packed).encode())

        return self._entry(_load_labels, piece.notes_key, ".labels", write) if piece.notes_key else _remembered(piece)

    def duration_s(self, piece: Piece) -> float:
        return piece.duration_s or len(self.samples(piece)) / self.sample_rate

    def prepare(self, pieces: Sequence[Piece]) -> None:
        """Read every label file, then decode every recording, so that bad input shows before training starts."""
        recorded = [piece for piece in pieces if not piece.generated]
        for piece in recorded:
            self.labels(piece)
        pool = ThreadPoolExecutor(min(os.cpu_count() or 1, 16))
        try:
            jobs = pool.map(self.duration_s, recorded)
            list(tqdm(jobs, "Decoding audio", len(recorded), unit="file", delay=1, leave=False, disable=None))
        finally:
            pool.shutdown(cancel_futures=True)

    def _entry[T](
        self, load: Callable[[Path, str], T], key: str, suffix: str, write: Callable[[BinaryIO], object]
    ) -> T:
        try:
            return load(self.folder, key)
        except FileNotFoundError, NotADirectoryError:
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
            problem = f"{self.folder}: the cache cannot be written ({error.strerror}); set "
            raise AmtError(problem, Setting("cache_dir")) from error
        return load(self.folder, key)


def _path(folder: Path, key: str, suffix: str) -> Path:
    digest = hashlib.sha256(f"{_VERSIONS[suffix]} {suffix} {key}".encode(errors="backslashreplace")).hexdigest()
    return folder / digest[:2] / f"{digest[2:32]}{suffix}"


@lru_cache(maxsize=_OPEN_MAPS)
def _map_samples(folder: Path, key: str) -> np.ndarray:
    with open(_path(folder, key, ".f16"), "rb", buffering=0) as file:
        return np.frombuffer(mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_READ), _SAMPLE_TYPE)


@lru_cache(maxsize=_KEPT_LABELS)
def _load_labels(folder: Path, key: str) -> Performance:
    return Performance.from_dict(json.loads(_path(folder, key, ".labels").read_bytes(), object_hook=_unpacked))


@lru_cache(maxsize=_KEPT_LABELS)
def _remembered(piece: Piece) -> Performance:
    return piece.labels()


def _packed(array: np.ndarray) -> dict[str, str]:
    """Numbers written out would take ten times as long to read."""
    return {"doubles": base64.b64encode(array.astype("<f8").tobytes()).decode()}


def _unpacked(stored: dict[str, Any]) -> Any:
    return np.frombuffer(base64.b64decode(stored["doubles"]), "<f8") if "doubles" in stored else stored
