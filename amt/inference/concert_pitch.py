"""Finding the frequency to which a recording's A is tuned."""

from collections.abc import Iterator
from itertools import chain

import numpy as np

from amt.notes import CONCERT_A_HZ, hz_to_midi

_WINDOW_S = 0.256
_LOWEST_HZ, _HIGHEST_HZ = 100, 1800
_ENOUGH_FRAMES = 160  # with pitched sound in them
_MOST_S = 300
_IN_TUNE_CENTS = 7
_LEAST_AGREEMENT = 0.2


def find_tuning(blocks: Iterator[np.ndarray], sample_rate: int) -> tuple[float, Iterator[np.ndarray]]:
    """The tuning of the first 40 seconds of pitched sound, and all the blocks again.

    The answer lies within a quarter tone of 440 Hz, since A = 415 Hz is also G sharp at 440. It is exactly 440
    where the recording is that close to it, or its partials do not agree.
    """
    size = 1 << round(np.log2(_WINDOW_S * sample_rate))
    heard: list[np.ndarray] = []
    votes, rest, samples = np.zeros(0, dtype=complex), np.zeros(0, dtype=np.float32), 0
    for block in blocks:
        heard.append(block)
        samples += len(block)
        frames, rest = np.split(np.concatenate([rest, block]), [(len(rest) + len(block)) // size * size])
        votes = np.append(votes, _votes(frames.reshape(-1, size), sample_rate))
        # Frames far quieter than the loudest are a pause, whose mains hum is in no key.
        if (
            np.abs(votes) > 0.2 * np.abs(votes).max(initial=0)
        ).sum() >= _ENOUGH_FRAMES or samples > _MOST_S * sample_rate:
            break
    cents = float(np.angle(votes.sum())) / (2 * np.pi) * 100
    trusted = (
        abs(cents) > _IN_TUNE_CENTS
        and abs(votes.sum()) > max(_LEAST_AGREEMENT, len(votes) ** -0.5) * np.abs(votes).sum()
    )
    return round(CONCERT_A_HZ * 2 ** (bool(trusted) * cents / 1200), 1), chain(_drain(heard), blocks)


def _drain(blocks: list[np.ndarray]) -> Iterator[np.ndarray]:
    while blocks:
        yield blocks.pop(0)


def _votes(frames: np.ndarray, sample_rate: int) -> np.ndarray:
    """For each frame with clear peaks, their distances from the nearest semitones as angles, summed by strength."""
    size = frames.shape[1]
    low, high = round(_LOWEST_HZ * size / sample_rate), round(_HIGHEST_HZ * size / sample_rate)
    spectrum = np.abs(np.fft.rfft(frames * np.hanning(size).astype(np.float32))[:, low - 4 : high + 4]) + 1e-9
    centre, left, right = spectrum[:, 4:-4], spectrum[:, 3:-5], spectrum[:, 5:-3]
    clear = (centre > left) & (centre >= right) & (centre > 3 * (spectrum[:, :-8] + spectrum[:, 8:]))
    frame, index = np.nonzero(clear & (centre > 0.05 * centre.max(axis=1, keepdims=True)))
    a, b, c = (np.log(side[frame, index].astype(float)) for side in (left, centre, right))
    pitch = hz_to_midi((low + index + (a - c) / (2 * (a - 2 * b + c))) * sample_rate / size)
    votes = np.zeros(len(frames), dtype=complex)
    np.add.at(votes, frame, np.exp(b / 2 + 2j * np.pi * pitch))
    return votes[votes != 0]
