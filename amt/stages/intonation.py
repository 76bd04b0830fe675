"""The course of a singer's pitch within each note: scoops, vibrato and notes that are sung flat or sharp."""

from collections.abc import Iterator
from dataclasses import replace

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from amt.inference.tape import SAMPLE_RATE, Tape
from amt.music.events import Bends
from amt.music.performance import Performance
from amt.music.pitch import midi_to_hz
from amt.music.timbres import INDEX, timbre_of

_WINDOW = np.hanning(801).astype(np.float32)
_FFT_SIZE = 2048
_HOP = 256
_BLOCK_FRAMES = 256  # that are held at once, however long the note is
_PARTIALS = np.arange(1, 13)[:, None]
_HIGHEST_HZ = 5000
_BENDS = np.arange(-15, 16) / 10  # in semitones
_MOST_MEDIAN_BEND = 0.45  # so that a note, read back with its bends, is still nearest to its key

# Against a frame's salience, whose mean over the bends is 1.
_COST_OF_BEND = 0.04 * _BENDS**2
_COST_OF_MOVE = 0.2 * np.abs(_BENDS[:, None] - _BENDS)


def with_sung_bends(performance: Performance, tape: Tape) -> Performance:
    """With bends for each part that is a voice. They are 0 between its notes."""
    timbres = timbre_of(np.array([part.instrument for part in performance.parts], dtype=int))
    singers = np.flatnonzero(timbres == INDEX["voice"]) + 1
    if not len(singers):
        return performance
    return replace(performance, bends=Bends.join(_bends(performance, part, tape) for part in singers.tolist()))


def _bends(performance: Performance, part: int, tape: Tape) -> Bends:
    """A part has one bend at a time, so a note's course ends where the next note starts."""
    notes = performance.as_heard(performance.notes.select(performance.notes.part == part))
    keys_hz = midi_to_hz(notes.pitch, performance.tuning_hz)
    next_onsets_s = np.append(notes.onset_s, np.inf)[1:]
    times_s = [np.zeros(0)]
    semitones = [np.zeros(0)]
    for note, next_onset_s, key_hz in zip(notes, next_onsets_s, keys_hz, strict=True):
        steps_s = np.arange(note.onset_s, min(note.offset_s, next_onset_s) - 1e-6, _HOP / SAMPLE_RATE)
        if len(steps_s):
            times_s.append(steps_s)
            semitones.append(_course(tape, note.onset_s, len(steps_s), key_hz))
        if note.offset_s < next_onset_s:
            times_s.append(np.array([note.offset_s]))
            semitones.append(np.zeros(1))
    bends = Bends.from_columns(np.concatenate(times_s), np.concatenate(semitones)).replace(part=part)
    return bends.select(np.diff(bends.semitones, prepend=0) != 0)


def _course(tape: Tape, onset_s: float, frames: int, key_hz: float) -> np.ndarray:
    """In semitones from the key. A bend holds for a frame, so it is measured in that frame's middle."""
    start = round(onset_s * SAMPLE_RATE) + _HOP // 2 - len(_WINDOW) // 2
    course = _BENDS[_best_path(_saliences(tape, start, frames, key_hz))]
    if abs(np.median(course)) > _MOST_MEDIAN_BEND:
        side = np.sign(np.median(course))
        return side * np.minimum(side * course, _MOST_MEDIAN_BEND)
    return course


def _saliences(tape: Tape, start: int, frames: int, key_hz: float) -> Iterator[np.ndarray]:
    """For each frame, the summed magnitudes of each bend's partials, over their mean."""
    hz = key_hz * 2 ** (_BENDS / 12) * _PARTIALS[: max(int(_HIGHEST_HZ / key_hz), 1)]
    places = (hz * _FFT_SIZE / SAMPLE_RATE).clip(max=_FFT_SIZE // 2 - 1)
    below = places.astype(int)
    for first in range(0, frames, _BLOCK_FRAMES):
        last = min(first + _BLOCK_FRAMES, frames) - 1
        samples = tape.read(start + first * _HOP, start + last * _HOP + len(_WINDOW))
        magnitudes = np.abs(np.fft.rfft(sliding_window_view(samples, len(_WINDOW))[::_HOP] * _WINDOW, _FFT_SIZE))
        sums = (magnitudes[:, below] * (below + 1 - places) + magnitudes[:, below + 1] * (places - below)).sum(axis=1)
        yield from sums / (sums.mean(axis=1, keepdims=True) + 1e-20)


def _best_path(saliences: Iterator[np.ndarray]) -> list[int]:
    """Indices into `_BENDS`, by Viterbi's algorithm."""
    scores = next(saliences) - _COST_OF_BEND
    came_from = []
    for salience in saliences:
        moves = scores - _COST_OF_MOVE
        came_from.append(moves.argmax(axis=1).astype(np.uint8))
        scores = moves.max(axis=1) + salience - _COST_OF_BEND
    path = [int(scores.argmax())]
    for choices in reversed(came_from):
        path.append(int(choices[path[-1]]))
    return path[::-1]
