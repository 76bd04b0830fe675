"""The recording, kept for the stages that listen to it after the note model."""

import tempfile
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from typing import Self

import numpy as np

from amt.errors import AmtError

SAMPLE_RATE = 16_000

_PAGE_SAMPLES = 4096
_PAGE = np.dtype([("exponent", np.int16), ("samples", np.int16, _PAGE_SAMPLES)])
_MOST_BYTES_IN_MEMORY = 4 << 20  # about two minutes


class Tape:
    """Mono float32 samples at `SAMPLE_RATE`, as they were recorded, whatever their concert pitch.

    A short tape lies in memory, and a long one in a temporary file without a name, which takes 115 MB an hour and goes
    when the tape is closed. Samples are kept in 16 bits, each page of them at its own scale, so that a faint recording
    keeps its detail and a loud one is not clipped.
    """

    def __init__(self) -> None:
        self._file = tempfile.SpooledTemporaryFile(_MOST_BYTES_IN_MEMORY)  # noqa: SIM115
        self._pages = 0
        self._rest = np.zeros(0, np.float32)
        """The samples after the last whole page."""

    @classmethod
    def of(cls, samples: np.ndarray) -> Self:
        tape = cls()
        tape.append(samples)
        return tape

    @property
    def duration_s(self) -> float:
        return len(self) / SAMPLE_RATE

    def append(self, samples: np.ndarray) -> None:
        pending = np.concatenate([self._rest, samples], dtype=np.float32)
        whole = len(pending) // _PAGE_SAMPLES
        pages = _packed(pending[: whole * _PAGE_SAMPLES].reshape(whole, _PAGE_SAMPLES))
        with _disk_errors():
            self._file.seek(self._pages * _PAGE.itemsize)
            self._file.write(pages.tobytes())
            self._file.flush()
        self._pages += whole
        self._rest = pending[whole * _PAGE_SAMPLES :].copy()

    def read(self, start: int, stop: int) -> np.ndarray:
        """The samples from `start` up to `stop`, with zeros for those that lie outside the recording."""
        samples = np.zeros(max(stop - start, 0), np.float32)
        first = max(start, 0)
        last = min(stop, len(self))
        if first < last:
            page, skipped = divmod(first, _PAGE_SAMPLES)
            held = self._read_pages(page, -(-last // _PAGE_SAMPLES))
            samples[first - start : last - start] = held[skipped : skipped + last - first]
        return samples

    def blocks(self, size: int = 4 * SAMPLE_RATE) -> Iterator[np.ndarray]:
        """All of the samples, `size` at a time."""
        for start in range(0, len(self), size):
            yield self.read(start, min(start + size, len(self)))

    def close(self) -> None:
        with suppress(OSError):  # after a full disk, closing tries to write again
            self._file.close()

    def __len__(self) -> int:
        return self._pages * _PAGE_SAMPLES + len(self._rest)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *error: object) -> None:
        self.close()

    def __del__(self) -> None:
        self.close()

    def _read_pages(self, start: int, stop: int) -> np.ndarray:
        """The page after the last whole one is the rest."""
        with _disk_errors():
            self._file.seek(start * _PAGE.itemsize)
            data = self._file.read((min(stop, self._pages) - start) * _PAGE.itemsize)
        samples = _unpacked(np.frombuffer(data, _PAGE))
        return np.concatenate([samples, self._rest]) if stop > self._pages else samples


def _packed(samples: np.ndarray) -> np.ndarray:
    """`[pages, samples]`, scaled by powers of two, which keeps 16-bit audio as it is."""
    pages = np.empty(len(samples), _PAGE)
    exponent = np.frexp(np.abs(samples).max(axis=1))[1] - 15
    pages["exponent"] = exponent
    pages["samples"] = np.rint(np.ldexp(samples, -exponent[:, None])).clip(max=32767)
    return pages


def _unpacked(pages: np.ndarray) -> np.ndarray:
    return np.ldexp(pages["samples"].astype(np.float32), pages["exponent"][:, None]).ravel()


@contextmanager
def _disk_errors() -> Iterator[None]:
    try:
        yield
    except OSError as error:
        folder = tempfile.tempdir or "the temporary folder"
        raise AmtError(
            f"{folder}: cannot hold the copy of the recording in which parts, drums and beats are found "
            f"({error.strerror or error}); make room, name another folder in TMPDIR, or find only the notes"
        ) from error
