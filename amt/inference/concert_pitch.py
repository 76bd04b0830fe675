"""Finding the frequency to which a recording's A is tuned, and following it from piece to piece.

Each frame casts a vote: a complex number whose angle is its partials' distance from the nearest semitones at 440 Hz,
a full turn to the semitone, and whose length is their strength. So an answer lies within a quarter tone of 440 Hz,
since A = 415 Hz is also G sharp at 440.
"""

from collections import deque
from collections.abc import Iterable, Iterator
from itertools import groupby
from typing import NamedTuple

import numpy as np

from amt.music.pitch import CONCERT_A_HZ, hz_to_midi

_WINDOW_S = 0.256
_LOWEST_HZ = 100
_HIGHEST_HZ = 1800
_MAINS_HZ = (50, 60)
_MAINS_DRIFT = 0.002
_PEAK_ERROR_HZ = 0.3
_HARMLESS_PULL_CENTS = 2

_ENOUGH_FRAMES = 160  # with pitched sound in them
_MOST_FRAMES = 1172  # five minutes
_IN_TUNE_CENTS = 7
_LEAST_AGREEMENT = 0.2

_HELD_FRAMES = 120  # how long a change may take to show
_LEAST_CHANGE_CENTS = 15
_SUDDEN_FRAMES = 40  # a change shows between so many on each side, and a drift does not
_MUSICAL_AGREEMENT = 0.6  # which a few seconds of talk or applause seldom reach
_CERTAIN_FRAMES = 17  # so many frames settle a concert pitch if they agree perfectly


class _Block(NamedTuple):
    """Samples, and two votes for each of their frames."""

    samples: np.ndarray
    votes: np.ndarray
    """Of the partials that cannot be mains hum."""
    mains_votes: np.ndarray
    """Of those that can."""


def follow_concert_pitch(blocks: Iterable[np.ndarray], sample_rate: int) -> Iterator[tuple[float | None, np.ndarray]]:
    """All the samples again, each block with its piece's concert pitch in Hz, in constant memory.

    That is found from the piece's first 40 seconds of pitched sound. It is exactly 440 where the piece is that close
    to it, and None where the partials do not agree.
    """
    size = 1 << round(np.log2(_WINDOW_S * sample_rate))
    for _, numbered in groupby(_number_pieces(_vote(blocks, size, sample_rate), size), key=lambda pair: pair[0]):
        yield from _label_piece(block for _, block in numbered)


def _label_piece(piece: Iterator[_Block]) -> Iterator[tuple[float | None, np.ndarray]]:
    """Holds blocks back until the concert pitch is known, but lets go of a long opening that has none."""
    held: deque[_Block] = deque()
    for block in piece:
        held.append(block)
        votes = np.concatenate([one.votes for one in held])
        # Frames far quieter than the loudest are a pause.
        pitched = np.count_nonzero(np.abs(votes) > 0.2 * np.abs(votes).max(initial=0))
        full = len(votes) > _MOST_FRAMES
        if (pitched >= _ENOUGH_FRAMES and _is_trusted(votes)) or (full and _is_firm(votes)):
            break
        if full:
            yield None, held.popleft().samples
    hz = _concert_pitch(held)
    while held:
        yield hz, held.popleft().samples
    for block in piece:
        yield hz, block.samples


def _concert_pitch(blocks: Iterable[_Block]) -> float | None:
    _, votes, mains_votes = zip(*blocks, strict=True)
    humless = np.concatenate(votes)
    everything = humless + np.concatenate(mains_votes)
    # The music too has partials at multiples of the mains frequency, so they count unless they pull another way.
    # Votes that hardly agree are moved further by chance alone.
    pull_cents = _cents_apart(everything, humless) * max(_agreement(everything), _agreement(humless))
    humming = pull_cents >= _HARMLESS_PULL_CENTS or not humless.any()
    chosen = humless if humming else everything
    if not _is_trusted(chosen, margin=2 if humming else 1):  # noise must not get a second chance to agree
        return None
    cents = _cents(chosen.sum())
    return CONCERT_A_HZ if abs(cents) <= _IN_TUNE_CENTS else round(CONCERT_A_HZ * 2 ** (cents / 1200), 1)


def _number_pieces(blocks: Iterable[_Block], size: int) -> Iterator[tuple[int, _Block]]:
    """Each block with the number of its piece. A block in which the concert pitch changes is cut in two."""
    number = 0
    held: deque[_Block] = deque()
    earlier = np.zeros(0, dtype=complex)  # the piece's latest votes before those held
    for block in blocks:
        held.append(block)
        change = _find_change(earlier, [one.votes for one in held])
        if change is not None:
            while change >= len(held[0].votes):
                change -= len(held[0].votes)
                yield number, held.popleft()
            samples, votes, mains_votes = held[0]
            yield number, _Block(samples[: change * size], votes[:change], mains_votes[:change])
            held[0] = _Block(samples[change * size :], votes[change:], mains_votes[change:])
            earlier = earlier[:0]
            number += 1
        while sum(len(one.votes) for one in held) > _HELD_FRAMES:
            votes = _if_musical(held[0].votes)
            earlier = np.append(earlier, votes[votes != 0])[-_ENOUGH_FRAMES:]
            yield number, held.popleft()
    for block in held:
        yield number, block


def _find_change(earlier: np.ndarray, held: list[np.ndarray]) -> int | None:
    """The frame among those held at which one firm concert pitch gives way to another, if it does."""
    votes = np.concatenate(held)
    sums = np.append(0, votes).cumsum()
    fit = np.abs(earlier.sum() + sums) + np.abs(sums[-1] - sums)
    best = np.flatnonzero(fit == fit.max())
    frame = int(best[len(best) // 2])  # the middle of a silence
    after = votes[frame:]
    if not _is_firm(after):
        return None
    musical = np.concatenate([_if_musical(one) for one in held])
    before = np.append(earlier, musical[:frame])
    just_before = before[before != 0][-_SUDDEN_FRAMES:]
    just_after = musical[frame:][musical[frame:] != 0][:_SUDDEN_FRAMES]
    step_cents = min(_cents_apart(before, after), _cents_apart(just_before, just_after))
    return frame if _is_firm(before) and step_cents >= _LEAST_CHANGE_CENTS else None


def _cents(vote: complex) -> float:
    return float(np.angle(vote)) / (2 * np.pi) * 100


def _cents_apart(votes: np.ndarray, others: np.ndarray) -> float:
    return abs(_cents(votes.sum() * others.sum().conjugate()))


def _agreement(votes: np.ndarray) -> float:
    """From 0, for votes that cancel, to 1."""
    return float(abs(votes.sum()) / (np.abs(votes).sum() or 1))


def _if_musical(votes: np.ndarray) -> np.ndarray:
    return votes * (_agreement(votes) >= _MUSICAL_AGREEMENT)


def _is_trusted(votes: np.ndarray, margin: float = 1) -> bool:
    """Whether votes agree `margin` times as well as by chance."""
    return bool(_agreement(votes) > max(_LEAST_AGREEMENT, margin / np.sqrt(np.count_nonzero(votes) or 1)))


def _is_firm(votes: np.ndarray) -> bool:
    """Whether votes agree as an instrument's do, and a drifting singer's do not. The fewer, the better they must."""
    strength = np.abs(votes)
    frames = strength.sum() ** 2 / ((strength**2).sum() or 1)  # in which faint ones hardly count
    return bool(frames * _agreement(votes) ** 4 > _CERTAIN_FRAMES)


def _vote(blocks: Iterable[np.ndarray], size: int, sample_rate: int) -> Iterator[_Block]:
    """The samples in blocks of whole frames, and then the rest."""
    window = np.hanning(size).astype(np.float32)
    rest = np.zeros(0, dtype=np.float32)
    for block in blocks:
        samples, rest = np.split(np.concatenate([rest, block]), [(len(rest) + len(block)) // size * size])
        frames = samples.reshape(-1, size)
        frame, hz, strength = _partials(frames * window, sample_rate)
        votes = np.zeros((2, len(frames)), dtype=complex)
        np.add.at(votes, (_may_be_hum(hz).astype(int), frame), strength * np.exp(2j * np.pi * hz_to_midi(hz)))
        yield _Block(samples, *votes)
    yield _Block(rest, *np.zeros((2, 0), dtype=complex))


def _partials(frames: np.ndarray, sample_rate: int) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """The frame, frequency and strength of each clear peak in the spectra of windowed frames."""
    size = frames.shape[1]
    low = round(_LOWEST_HZ * size / sample_rate)
    high = round(_HIGHEST_HZ * size / sample_rate)
    # Without a norm, NumPy converts the frames to double precision, which takes four times as long.
    spectrum = size * np.abs(np.fft.rfft(frames, norm="forward")[:, low - 4 : high + 4]) + 1e-9
    left = spectrum[:, 3:-5]
    centre = spectrum[:, 4:-4]
    right = spectrum[:, 5:-3]
    clear = (centre > left) & (centre >= right) & (centre > 3 * (spectrum[:, :-8] + spectrum[:, 8:]))
    frame, index = np.nonzero(clear & (centre > 0.05 * centre.max(axis=1, keepdims=True)))
    a, b, c = (np.log(side[frame, index].astype(float)) for side in (left, centre, right))
    return frame, (low + index + (a - c) / (2 * (a - 2 * b + c))) * sample_rate / size, np.exp(b / 2)


def _may_be_hum(hz: np.ndarray) -> np.ndarray:
    mains_hz = np.array(_MAINS_HZ)[:, None]
    distance_hz = np.abs(hz - np.rint(hz / mains_hz) * mains_hz).min(axis=0)
    return np.asarray(distance_hz < _MAINS_DRIFT * hz + _PEAK_ERROR_HZ)
