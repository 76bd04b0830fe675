"""Audio files: decoding any with FFmpeg, and writing WAV."""

import os
import wave
from collections.abc import Generator, Iterable, Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path
from typing import Any, BinaryIO

import av
import numpy as np

from amt.audio.samples import as_channels
from amt.errors import AmtError

Audio = str | os.PathLike[str] | BinaryIO | tuple[Any, float]
"""A path, an open binary file, or (array or tensor, sample rate)."""

MAX_HOURS = 24

_LEAST_GAP_S, _MOST_GAP_S = 0.04, 600  # smaller jumps in time stamps are jitter, and larger ones a new clock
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
    with _open(path) as container:
        return container.duration / av.time_base if container.duration else None


def write_wav(file: BinaryIO, blocks: Iterable[np.ndarray], sample_rate: int) -> None:
    with wave.open(file, "wb") as out:
        out.setparams((1, 2, sample_rate, 0, "NONE", ""))
        for block in blocks:
            out.writeframes(np.rint(block * 32767).astype("<i2").tobytes())


@contextmanager
def _open(audio: Any, format: str | None = None, options: dict[str, str] | None = None) -> Generator[Any, None, None]:
    name = name_of(audio)
    try:
        with ExitStack() as stack:
            # Python opens the path, so that FFmpeg never takes a name like "http:x.wav" for an address.
            file = stack.enter_context(open(audio, "rb")) if isinstance(audio, str | os.PathLike) else audio
            if isinstance(audio, str | os.PathLike) and os.path.isfile(audio) and not os.path.getsize(audio):
                raise AmtError(f"{name}: the file is empty")
            settings = _OPEN_OPTIONS | (options or {})
            yield stack.enter_context(av.open(file, "r", format, container_options=settings))
    except av.FFmpegError as error:
        raise AmtError(f"{name}: is not audio, or is damaged or cut off ({error.strerror})") from error
    except OSError as error:
        raise AmtError(f"{name}: cannot be read: {error.strerror or error}") from error


def file_blocks(audio: Any, block_s: float, *opening: Any) -> Iterator[tuple[np.ndarray, float]]:
    with _open(audio, *opening) as container:
        if isinstance(audio, str | os.PathLike) and os.path.isfile(audio):  # a pipe's header may hold a placeholder
            check_length((container.duration or 0) / av.time_base, name_of(audio))
        pending: list[np.ndarray] = []
        samples, shape = 0, (0, 0)
        for data, rate in _decode(container, name_of(audio)):
            if pending and shape != (rate, len(data)):  # joined recordings can change rate or channels midway
                yield _join(pending), shape[0]
                pending, samples = [], 0
            pending.append(data)
            samples, shape = samples + data.shape[1], (rate, len(data))
            if samples >= block_s * rate:
                yield _join(pending), rate
                pending, samples = [], 0
        if pending:
            yield _join(pending), shape[0]


def _decode(container: Any, name: str) -> Iterator[tuple[np.ndarray, int]]:
    """Each frame as `[channels, samples]`, with silence where time stamps skip, so that times are a player's."""
    stream = container.streams.best("audio")
    if stream is None:
        raise AmtError(f"{name}: has no audio track")
    due_s = None if container.start_time is None else container.start_time / av.time_base
    good = bad = 0
    for packet in container.demux(stream):
        try:
            frames = packet.decode()
        except av.InvalidDataError:  # a trailing tag, or the end of a cut-off download
            bad += 1
            continue
        for frame in frames:
            data, rate, channels, time_s = frame.to_ndarray(), frame.sample_rate, frame.layout.nb_channels, frame.time
            data = data if frame.format.is_planar else data.reshape(-1, channels).T
            gap_s = 0.0 if time_s is None or due_s is None else time_s - due_s
            if _LEAST_GAP_S < gap_s < _MOST_GAP_S:
                rest = 128 if data.dtype == np.uint8 else 0
                for start in range(0, missing := round(gap_s * rate), rate):
                    yield np.full((channels, min(rate, missing - start)), rest, data.dtype), rate
            due_s = due_s if due_s is not None and abs(gap_s) <= _LEAST_GAP_S else time_s or 0.0
            due_s, good = due_s + frame.samples / rate, good + 1
            yield data, rate
    if not good or bad > 2 + good / 20:
        raise AmtError(f"{name}: " + ("is damaged" if bad else "holds no samples"))


def _join(frames: list[np.ndarray]) -> np.ndarray:
    block = np.concatenate(frames, axis=1)
    return np.ascontiguousarray(as_channels(block.ravel()).reshape(block.shape))
