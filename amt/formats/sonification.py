"""Notes as plain tones, to check a transcription by ear."""

from collections.abc import Iterator
from typing import BinaryIO

import numpy as np

from amt.formats.base import Format, WriteOptions, check_pitches, check_times
from amt.music.notes import Note, Notes
from amt.music.performance import Performance
from amt.music.pitch import midi_to_hz

_RATE = 16_000
_BLOCK = 10 * _RATE
_FADE_S = 0.008


def write_sonification(performance: Performance, file: BinaryIO, options: WriteOptions) -> None:
    """A WAV file as long as the recording and in its tuning, so that the two can be played together."""
    from amt.audio.files import write_wav

    check_times(performance)
    check_pitches(performance.notes)
    notes = performance.as_heard(performance.notes)
    write_wav(file, _blocks(notes, round(performance.end_s * _RATE), performance.tuning_hz), _RATE)


def _blocks(notes: Notes, total: int, tuning_hz: float) -> Iterator[np.ndarray]:
    for start in range(0, total, _BLOCK):
        block = np.zeros(min(_BLOCK, total - start))
        for note in notes.excerpt(start / _RATE, (start + len(block)) / _RATE):
            first = max(round(note.onset_s * _RATE), 0)
            stop = min(round(note.offset_s * _RATE), len(block))
            block[first:stop] += _tone(note, np.arange(first, stop) / _RATE - note.onset_s, tuning_hz)
        yield np.tanh(0.15 * block)


def _tone(note: Note, age_s: np.ndarray, tuning_hz: float) -> np.ndarray:
    """Four harmonics that decay a little, at the given times after the note's onset."""
    hz = float(midi_to_hz(note.pitch, tuning_hz))
    phase = (2 * np.pi * (hz * age_s % 1)).astype(np.float32)
    harmonics = sum(np.sin(order * phase) / order**1.5 for order in range(1, 5) if order * hz < _RATE / 2)
    fade = (np.minimum(age_s, note.offset_s - note.onset_s - age_s) / _FADE_S).clip(0, 1)
    decay = 0.4 + 0.6 * np.exp(-4 * age_s)
    return harmonics * fade * decay * (note.velocity or 80) / 127


FORMATS = [Format("wav", ".notes.wav", write=write_sonification, other_suffixes=(".wav",))]
