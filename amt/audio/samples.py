"""From arrays with any number of channels to checked mono samples at one rate."""

from collections.abc import Iterable, Iterator
from typing import Any

import numpy as np
import soxr

from amt.errors import AmtError

MAX_CHANNELS = 64
MIN_RATE_HZ = 2_000
MAX_RATE_HZ = 768_000
MAX_AMPLITUDE = 3e9  # above unscaled 32-bit integers; larger values would overflow float32 in a model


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
        half = 2.0 ** {1: 7, 4: 31}.get(array.dtype.itemsize, 15)  # a list of Python's integers comes as 64 bits
        array = array / np.float32(half) - (array.dtype.kind == "u")
    array = np.atleast_2d(array).astype(np.float32, copy=False)
    return array.T if array.shape[0] > array.shape[1] > 0 else array


class Converter:
    """Checks blocks `[channels, samples]`, mixes them to mono and resamples them, without seams."""

    def __init__(self, sample_rate: float, name: str) -> None:
        self.sample_rate = sample_rate
        self.name = name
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
        resampler = self._resampler
        self._resampler = None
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
