"""Notes as plain tones, to check a transcription by ear."""

from collections.abc import Iterator
from typing import BinaryIO

import numpy as np

from amt.audio.files import write_wav
from amt.music.notes import Notes
from amt.music.pitch import midi_to_hz

_RATE = 16_000
_BLOCK = 10 * _RATE
_FADE_S = 0.008


def write_sonification(file: BinaryIO, notes: Notes, duration_s: float, tuning_hz: float) -> None:
    """A WAV file as long as the recording and in its tuning, so that the two can be played together."""
    write_wav(file, _tones(notes, round(duration_s * _RATE), tuning_hz), _RATE)


def _tones(notes: Notes, total: int, tuning_hz: float) -> Iterator[np.ndarray]:
    for start in range(0, total, _BLOCK):
        block = np.zeros(min(_BLOCK, total - start))
        for note in notes.excerpt(start / _RATE, (start + len(block)) / _RATE):
            first, stop = max(round(note.onset_s * _RATE), 0), min(round(note.offset_s * _RATE), len(block))
            age_s = np.arange(first, stop) / _RATE - note.onset_s
            hz = float(midi_to_hz(note.pitch, tuning_hz))
            phase = (2 * np.pi * (hz * age_s % 1)).astype(np.float32)
            tone = sum(np.sin(order * phase) / order**1.5 for order in range(1, 5) if order * hz < _RATE / 2)
            fade = (np.minimum(age_s, note.offset_s - note.onset_s - age_s) / _FADE_S).clip(0, 1)
            block[first:stop] += tone * fade * (0.4 + 0.6 * np.exp(-4 * age_s)) * (note.velocity or 80) / 127
        yield np.tanh(0.15 * block)
