"""The one audio reader: any file or array in, checked mono blocks at the wanted rate out."""

import io
import os
import re
import struct
import warnings
from collections import Counter
from collections.abc import Iterable, Iterator
from types import SimpleNamespace
from typing import Any

import numpy as np

from amt.audio.files import MAX_HOURS, Audio, check_length, file_blocks, name_of
from amt.audio.samples import MIN_RATE_HZ, Converter, as_channels
from amt.audio.track import Loss
from amt.errors import AmtError, AmtWarning

__all__ = ["MAX_HOURS", "Audio", "name_of", "read_at_rates", "read_audio", "read_blocks", "read_live"]

_BLOCK_S = 4.0
_MOST_NAMED = 10
_WAV_16_BIT = re.compile(rb"RIFF.{4}WAVEfmt .{4}\x01\x00(.{6}).{6}\x10\x00.{0,200}?data.{4}", re.DOTALL)


def read_audio(audio: Audio, sample_rate: float) -> np.ndarray:
    """All of the audio as mono float32 samples."""
    return np.concatenate(list(read_blocks(audio, sample_rate)))


def read_blocks(audio: Audio, sample_rate: float, *, salvage: bool = False) -> Iterator[np.ndarray]:
    """Mono float32 blocks of a few seconds, in constant memory.

    A file that is damaged or cut off is refused. With `salvage` it gives what it holds, with silence in the holes, and
    one `AmtWarning` at the end names them; it is still refused if what follows a hole cannot be kept on time.
    """
    return (blocks[sample_rate] for blocks in read_at_rates(audio, [sample_rate], salvage=salvage))


def read_at_rates(
    audio: Audio, sample_rates: Iterable[float], *, salvage: bool = False
) -> Iterator[dict[float, np.ndarray]]:
    """`read_blocks` for several listeners, in one pass: each block at each of the rates."""
    losses: list[Loss] = []

    def refuse(loss: Loss) -> None:
        raise AmtError(_describe(name_of(audio), [loss]))

    if isinstance(audio, tuple) and len(audio) == 2:
        blocks = _array_blocks(*audio)
    elif isinstance(audio, str | os.PathLike) or hasattr(audio, "read"):
        blocks = file_blocks(audio, _BLOCK_S, losses.append if salvage else refuse)
    else:
        raise AmtError(f"expected a path, a file object or (samples, sample_rate), got {type(audio).__name__}")
    converters = {rate: Converter(rate, name_of(audio)) for rate in sample_rates}
    samples: Counter[float] = Counter()
    for block, source_rate in blocks:
        converted = {rate: converter.push(block, source_rate) for rate, converter in converters.items()}
        samples[source_rate] += block.shape[1]
        check_length(sum(count / rate for rate, count in samples.items()), name_of(audio))
        yield converted
    yield {rate: converter.flush() for rate, converter in converters.items()}
    if losses:
        _warn(name_of(audio), losses)


def read_live(pipe: io.BufferedReader, sample_rate: float, raw: bool = False) -> Iterator[np.ndarray]:
    """Mono blocks as soon as they arrive, from any format or from `raw` 16-bit mono samples at `sample_rate`."""
    head = pipe.peek()
    rate = round(sample_rate)
    channels = 1
    # Of 16-bit WAV, FFmpeg waits for 64 kB before it gives out anything, so it gets the bare samples.
    if not raw and (wav := _WAV_16_BIT.match(head)):
        pipe.read(wav.end())
        raw = True
        (channels, rate) = struct.unpack("<HI", wav[1])
    options = {"probesize": "32", "analyzeduration": "1", "max_probe_packets": "1"}
    options |= (
        {"sample_rate": str(rate), "ch_layout": f"{channels}C"} if raw else {"ignore_length": "1", "max_size": "1024"}
    )
    arriving = SimpleNamespace(read=pipe.read1)  # which does not wait for a full buffer
    name = name_of(arriving)
    blocks = file_blocks(arriving, 0.01, lambda loss: _warn(name, [loss]), "s16le" if raw else None, options)
    return Converter(sample_rate, name).over(blocks)


def _describe(name: str, losses: list[Loss]) -> str:
    stretches = [str(loss) for loss in losses]
    if len(losses) > _MOST_NAMED:
        stretches[_MOST_NAMED - 1 : -1] = [f"in {len(losses) - _MOST_NAMED} more places"]
    return f"{name}: is damaged or cut off: the sound is missing {', '.join(stretches)}"


def _warn(name: str, losses: list[Loss]) -> None:
    warnings.warn(AmtWarning(_describe(name, losses)), stacklevel=2)


def _array_blocks(samples: Any, rate: float) -> Iterator[tuple[np.ndarray, float]]:
    channels = as_channels(samples)
    check_length(channels.shape[1] / max(rate, MIN_RATE_HZ), "the array")
    size = max(round(_BLOCK_S * rate), 1)
    for start in range(0, channels.shape[1], size):
        yield channels[:, start : start + size], rate
