"""The one audio reader: any file or array in, checked mono blocks at the wanted rate out."""

import io
import os
import re
import struct
import wave
from collections.abc import Generator, Iterable, Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path
from types import SimpleNamespace
from typing import Any, BinaryIO

import av
import numpy as np
import soxr

from amt.errors import AmtError

Audio = str | os.PathLike[str] | BinaryIO | tuple[Any, float]
"""A path, an open binary file, or (array or tensor, sample rate)."""

SUFFIXES = frozenset(
    f".{suffix}"
    for kind in (
        "aac ac3 aif aifc aiff amr ape au caf flac m4a m4b mka mp2 mp3 oga ogg opus w64 wav wave weba wma wv",
        "3gp avi m4v mkv mov mp4 webm",
    )
    for suffix in kind.split()
)
MAX_HOURS = 24
MAX_CHANNELS = 64
MIN_RATE_HZ, MAX_RATE_HZ = 2_000, 768_000
MAX_AMPLITUDE = 3e9  # above unscaled 32-bit integers; larger values would overflow float32 in a model

_BLOCK_S = 4.0
_LEAST_GAP_S, _MOST_GAP_S = 0.04, 600  # smaller jumps in time stamps are jitter, and larger ones a new clock
_WAV_16_BIT = re.compile(rb"RIFF.{4}WAVEfmt .{4}\x01\x00(.{6}).{6}\x10\x00.{0,200}?data.{4}", re.DOTALL)
# Playlists and scripts (hls, concat) open other files, and no demuxer may reach the network.
_OPEN_OPTIONS = {"protocol_whitelist": "none"}


def find_audio(folder: Path) -> list[Path]:
    """The audio files at any depth, in order, without hidden files and folders."""
    return [path for path in find_files(folder) if path.suffix.lower() in SUFFIXES]


def find_files(folder: Path) -> list[Path]:
    found, seen = [], set()
    for parent, folders, names in os.walk(folder, followlinks=True):
        real = os.path.realpath(parent)
        folders[:] = [] if real in seen else sorted(name for name in folders if not name.startswith((".", "__MACOSX")))
        if real not in seen:
            found += [Path(parent, name) for name in names if not name.startswith(".")]
        seen.add(real)
    return sorted(found)


def name_of(audio: Audio) -> str:
    if isinstance(audio, str | os.PathLike):
        return os.fspath(audio)
    name = getattr(audio, "name", None)
    return "the array" if isinstance(audio, tuple) else name if isinstance(name, str) else "the input"


def read_audio(audio: Audio, sample_rate: float) -> np.ndarray:
    """All of the audio as mono float32 samples."""
    return np.concatenate(list(read_blocks(audio, sample_rate)))


def read_blocks(audio: Audio, sample_rate: float) -> Iterator[np.ndarray]:
    """Mono float32 blocks of a few seconds, in constant memory."""
    if isinstance(audio, tuple) and len(audio) == 2:
        blocks = _array_blocks(*audio)
    elif isinstance(audio, str | os.PathLike) or hasattr(audio, "read"):
        blocks = _file_blocks(audio, _BLOCK_S)
    else:
        raise AmtError(f"expected a path, a file object or (samples, sample_rate), got {type(audio).__name__}")
    samples = 0
    for block in Converter(sample_rate, name_of(audio)).over(blocks):
        samples += len(block)
        _check_length(samples / sample_rate, name_of(audio))
        yield block


def read_live(pipe: io.BufferedReader, sample_rate: float, raw: bool = False) -> Iterator[np.ndarray]:
    """Mono blocks as soon as they arrive, from any format or from `raw` 16-bit mono samples at `sample_rate`."""
    head, rate, channels = pipe.peek(), round(sample_rate), 1
    # Of 16-bit WAV, FFmpeg waits for 64 kB before it gives out anything, so it gets the bare samples.
    if not raw and (wav := _WAV_16_BIT.match(head)):
        pipe.read(wav.end())
        raw, (channels, rate) = True, struct.unpack("<HI", wav[1])
    options = {"probesize": "32", "analyzeduration": "1", "max_probe_packets": "1"}
    options |= (
        {"sample_rate": str(rate), "ch_layout": f"{channels}C"} if raw else {"ignore_length": "1", "max_size": "1024"}
    )
    arriving = SimpleNamespace(read=pipe.read1)  # which does not wait for a full buffer
    return Converter(sample_rate, name_of(arriving)).over(
        _file_blocks(arriving, 0.01, "s16le" if raw else None, options)
    )


def duration_s(path: Path) -> float | None:
    """The length that a file's header declares, if it does."""
    if not path.is_file():
        return None
    with _open(path) as container:
        return container.duration / av.time_base if container.duration else None


def as_channels(samples: Any, name: str = "the array") -> np.ndarray:
    """An array or tensor as float32 `[channels, samples]`; the shorter axis is taken for the channels."""
    if hasattr(samples, "detach"):
        samples = samples.detach().cpu()
        samples = samples.float() if samples.is_floating_point() else samples
    array = np.asarray(samples)
    if array.ndim == 3 and len(array) == 1:
        array = array[0]
    if array.ndim not in (1, 2) or array.dtype.kind not in "fiu":
        raise AmtError(f"{name}: expected real samples in one or two dimensions, got {array.dtype} {array.shape}")
    if array.dtype.kind != "f":
        half = 2.0 ** (8 * min(array.dtype.itemsize, 4) - 1)
        array = array / np.float32(half) - (array.dtype.kind == "u")
    array = np.atleast_2d(array).astype(np.float32, copy=False)
    return array.T if array.shape[0] > array.shape[1] > 0 else array


class Converter:
    """Checks blocks `[channels, samples]`, mixes them to mono and resamples them, without seams."""

    def __init__(self, sample_rate: float, name: str) -> None:
        self.sample_rate, self.name = sample_rate, name
        self._source_rate = sample_rate
        self._resampler: soxr.ResampleStream | None = None
        self._products = np.zeros((1, 1))

    def push(self, block: np.ndarray, rate: float) -> np.ndarray:
        if not MIN_RATE_HZ <= rate <= MAX_RATE_HZ:
            raise AmtError(f"{self.name}: a sample rate of {rate} Hz is outside {MIN_RATE_HZ} to {MAX_RATE_HZ} Hz")
        if len(block) > MAX_CHANNELS:
            raise AmtError(f"{self.name}: has {len(block)} channels; the limit is {MAX_CHANNELS}")
        if not np.abs(block).max(initial=0) < MAX_AMPLITUDE:
            raise AmtError(f"{self.name}: holds samples that are NaN, infinite or absurdly large")
        parts = []
        if rate != self._source_rate:
            parts.append(self.flush())
            self._source_rate = rate
            if rate != self.sample_rate:
                self._resampler = soxr.ResampleStream(rate, self.sample_rate, 1)
        mono = np.ascontiguousarray(self._mix(block))
        return np.concatenate([*parts, self._resampler.resample_chunk(mono) if self._resampler else mono])

    def over(self, blocks: Iterable[tuple[np.ndarray, float]]) -> Iterator[np.ndarray]:
        for block, rate in blocks:
            yield self.push(block, rate)
        yield self.flush()

    def flush(self) -> np.ndarray:
        nothing = np.zeros(0, dtype=np.float32)
        resampler, self._resampler = self._resampler, None
        return resampler.resample_chunk(nothing, last=True) if resampler else nothing

    def _mix(self, block: np.ndarray) -> np.ndarray:
        """The mean of the channels, after turning over those that would cancel an earlier one."""
        if len(block) == 1 or not block.size:
            return block[0]
        if len(self._products) != len(block):
            self._products = np.zeros((len(block), len(block)))
        centred = block - block.mean(axis=1, keepdims=True)
        self._products += np.einsum("is,js->ij", centred, centred)
        power = np.diag(self._products)
        lead = np.argmax(power >= power.max() / 4)
        opposed = self._products[lead] < -0.5 * np.sqrt(power[lead] * power)
        return np.einsum("c,cs->s", (np.where(opposed, -1, 1) / len(block)).astype(np.float32), block)


def resample_blocks(blocks: Iterable[np.ndarray], from_rate: float, to_rate: float) -> Iterator[np.ndarray]:
    return Converter(to_rate, "the audio").over((block[None], from_rate) for block in blocks)


def write_wav(file: BinaryIO, blocks: Iterable[np.ndarray], sample_rate: int) -> None:
    with wave.open(file, "wb") as out:
        out.setparams((1, 2, sample_rate, 0, "NONE", ""))
        for block in blocks:
            out.writeframes(np.rint(block * 32767).astype("<i2").tobytes())


def _check_length(seconds: float, name: str) -> None:
    if seconds > MAX_HOURS * 3600:
        raise AmtError(f"{name}: is longer than the limit of {MAX_HOURS} hours; split it")


def _array_blocks(samples: Any, rate: float) -> Iterator[tuple[np.ndarray, float]]:
    channels = as_channels(samples)
    size = max(round(_BLOCK_S * rate), 1)
    for start in range(0, channels.shape[1], size):
        yield channels[:, start : start + size], rate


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
            yield stack.enter_context(av.open(file, "r", format, container_options=settings, metadata_errors="ignore"))
    except av.FFmpegError as error:
        raise AmtError(f"{name}: is not audio, or is damaged or cut off ({error.strerror})") from error
    except OSError as error:
        raise AmtError(f"{name}: cannot be read: {error.strerror or error}") from error


def _file_blocks(audio: Any, block_s: float, *opening: Any) -> Iterator[tuple[np.ndarray, float]]:
    with _open(audio, *opening) as container:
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
    if container.format.name == "flac" and stream.duration:  # other headers may hold a placeholder or a guess
        _check_length(stream.duration * stream.time_base, name)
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
