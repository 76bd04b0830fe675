"""Audio files: decoding any with FFmpeg, and writing WAV."""

import os
import wave
from collections.abc import Callable, Generator, Iterable, Iterator
from contextlib import contextmanager, nullcontext
from pathlib import Path
from typing import Any, BinaryIO

import av
import numpy as np

from amt.audio.parts import split
from amt.audio.samples import as_channels
from amt.audio.track import Loss, Track
from amt.errors import AmtError

Audio = str | os.PathLike[str] | BinaryIO | tuple[Any, float]
"""A path, an open binary file, or (array or tensor, sample rate)."""

MAX_HOURS = 24

# Playlists and scripts (hls, concat) open other files, and no demuxer may reach the network.
# In 16-bit WAV, FFmpeg would search 32 packets for a disguised codec, which is a third of a short clip's time.
_OPEN_OPTIONS = {"protocol_whitelist": "none", "max_probe_packets": "4"}


def name_of(audio: Audio) -> str:
    if isinstance(audio, str | os.PathLike):
        return os.fspath(audio)
    name = getattr(audio, "name", None)
    return "the array" if isinstance(audio, tuple) else name if isinstance(name, str) else "the input"


def check_length(seconds: float, name: str) -> None:
    if seconds > MAX_HOURS * 3600:
        raise AmtError(f"{name}: is longer than the limit of {MAX_HOURS} hours; split it")


def duration_s(path: Path) -> float | None:
    """The length that a file's header declares, if it does."""
    if not path.is_file():
        return None
    with _reading(path) as file, _container(next(split(file))) as container:
        return container.duration / av.time_base if container.duration else None


def write_wav(file: BinaryIO, blocks: Iterable[np.ndarray], sample_rate: int) -> None:
    with wave.open(file, "wb") as out:
        out.setparams((1, 2, sample_rate, 0, "NONE", ""))
        for block in blocks:
            out.writeframes(np.rint(block * 32767).astype("<i2").tobytes())


def file_blocks(
    audio: Any, block_s: float, on_loss: Callable[[Loss], object], *opening: Any
) -> Iterator[tuple[np.ndarray, float]]:
    """Blocks `[channels, samples]` with their rate. `on_loss` hears of each stretch that is damaged or cut off."""
    pending: list[np.ndarray] = []
    samples = 0
    shape = (0, 0)
    for data, rate in _frames(audio, on_loss, *opening):
        if pending and shape != (rate, len(data)):  # joined recordings can change rate or channels midway
            yield _join(pending), shape[0]
            pending = []
            samples = 0
        pending.append(data)
        samples += data.shape[1]
        shape = (rate, len(data))
        if samples >= block_s * rate:
            yield _join(pending), rate
            pending = []
            samples = 0
    if pending:
        yield _join(pending), shape[0]


def _frames(audio: Any, on_loss: Callable[[Loss], object], *opening: Any) -> Iterator[tuple[np.ndarray, int]]:
    name = name_of(audio)
    time_s = 0.0
    with _reading(audio) as file:
        for part in split(file) if hasattr(file, "seekable") and file.seekable() else [None]:
            with _container(part or file, *opening) as container:
                if part:  # a pipe's header may hold a placeholder
                    check_length((container.duration or 0) / av.time_base, name)
                track = Track(container, part, name, time_s, on_loss)
                yield from track.frames()
                time_s = track.time_s


@contextmanager
def _reading(audio: Any) -> Generator[Any]:
    """The open file. Whatever goes wrong while it is read becomes an `AmtError`, so that a batch goes on."""
    name = name_of(audio)
    is_path = isinstance(audio, str | os.PathLike)
    try:
        # Python opens the path, so that FFmpeg never takes a name like "http:x.wav" for an address.
        with open(audio, "rb") if is_path else nullcontext(audio) as file:
            if is_path and os.path.isfile(audio) and not os.path.getsize(audio):
                raise AmtError(f"{name}: the file is empty")
            yield file
    except AmtError, Warning:
        raise
    except av.FFmpegError as error:
        raise AmtError(f"{name}: is not audio, or is damaged or cut off ({error.strerror})") from error
    except OSError as error:
        raise AmtError(f"{name}: cannot be read: {error.strerror or error}") from error
    except Exception as error:
        raise AmtError(f"{name}: cannot be decoded ({error!r})") from error


def _container(file: Any, format: str | None = None, options: dict[str, str] | None = None) -> Any:
    return av.open(file, "r", format, container_options=_OPEN_OPTIONS | (options or {}))


def _join(frames: list[np.ndarray]) -> np.ndarray:
    block = np.concatenate(frames, axis=1)
    return np.ascontiguousarray(as_channels(block.ravel()).reshape(block.shape))
