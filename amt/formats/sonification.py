"""Notes as plain tones and drums as plain noises, to check a transcription by ear."""

from collections.abc import Iterator
from functools import cache
from typing import BinaryIO, NamedTuple

import numpy as np

from amt.formats.base import Format, WriteOptions, check_pitches, check_times
from amt.music.events import DRUMS, Hits
from amt.music.notes import Note, Notes
from amt.music.performance import Performance
from amt.music.pitch import midi_to_hz

_RATE = 16_000
_BLOCK = 10 * _RATE
_FADE_S = 0.008
_USUAL_VELOCITY = 80
_HIT_S = 1.0


class _Voice(NamedTuple):
    harmonics: tuple[float, ...]
    """The amplitude of each, from the fundamental up."""
    sustain: float
    """The share of its first level to which a note decays."""


_VOICES = (
    _Voice((1.0, 0.354, 0.192, 0.125), 0.4),
    _Voice((0.8, 0.0, 0.45, 0.0, 0.25, 0.0, 0.12), 0.8),  # hollow
    _Voice((0.6, 0.45, 0.35, 0.28, 0.22, 0.18, 0.14, 0.1), 0.7),  # bright
    _Voice((1.0, 0.08), 0.9),  # pure
    _Voice((0.6, 0.7, 0.0, 0.45, 0.0, 0.0, 0.0, 0.25), 1.0),  # in octaves
    _Voice((0.6, 0.2, 0.6, 0.5, 0.1), 0.2),  # nasal, and plucked
)
"""The parts take these in turn, since two players may well have one instrument."""


class _Drum(NamedTuple):
    decay_s: float
    tone_hz: float = 0.0
    noise: float = 0.0
    """Its level, where the tone's is 1."""
    lowest_noise_hz: float = 1000.0


_KIT = {
    "kick": _Drum(0.09, 55, 0.03),
    "snare": _Drum(0.06, 190, 0.6),
    "hi-hat": _Drum(0.025, noise=0.4, lowest_noise_hz=6000),
    "tom": _Drum(0.16, 110, 0.05),
    "cymbal": _Drum(0.25, noise=0.35, lowest_noise_hz=3000),
}
_DRUM_OF_KEY = {key: _KIT[kind] for kind, keys in DRUMS.items() for key in keys}
_DRUM_OF_KEY[46] = _KIT["hi-hat"]._replace(decay_s=0.15)  # open
_OTHER_PERCUSSION = _Drum(0.02, 900, 0.2)


def write_sonification(performance: Performance, file: BinaryIO, options: WriteOptions) -> None:
    """A WAV file as long as the recording and in its tuning, so that the two can be played together."""
    from amt.audio.files import write_wav

    check_times(performance)
    check_pitches(performance.notes)
    write_wav(file, _blocks(performance), _RATE)


def _blocks(performance: Performance) -> Iterator[np.ndarray]:
    notes = performance.as_heard(performance.notes)
    hits = performance.drums or Hits()
    end_s = performance.end_s
    if hits and performance.duration_s is None:
        end_s = max(end_s, hits.time_s[-1] + _HIT_S)
    total = round(end_s * _RATE)
    for start in range(0, total, _BLOCK):
        block = np.zeros(min(_BLOCK, total - start))
        start_s = start / _RATE
        stop_s = (start + len(block)) / _RATE
        _add_notes(block, notes.excerpt(start_s, stop_s), performance.tuning_hz)
        _add_hits(block, hits.between(start_s - _HIT_S, stop_s).retimed(start_s))
        yield np.tanh(0.15 * block)


def _add_notes(block: np.ndarray, notes: Notes, tuning_hz: float) -> None:
    for note, part in zip(notes, notes.part.tolist(), strict=True):
        first = max(round(note.onset_s * _RATE), 0)
        stop = min(round(note.offset_s * _RATE), len(block))
        voice = _VOICES[max(part - 1, 0) % len(_VOICES)]
        block[first:stop] += _tone(note, voice, np.arange(first, stop) / _RATE - note.onset_s, tuning_hz)


def _tone(note: Note, voice: _Voice, age_s: np.ndarray, tuning_hz: float) -> np.ndarray:
    """At the given times after the note's onset."""
    hz = float(midi_to_hz(note.pitch, tuning_hz))
    phase = (2 * np.pi * (hz * age_s % 1)).astype(np.float32)
    audible = ((order, level) for order, level in enumerate(voice.harmonics, 1) if level and order * hz < _RATE / 2)
    harmonics = sum(level * np.sin(order * phase) for order, level in audible)
    fade = (np.minimum(age_s, note.offset_s - note.onset_s - age_s) / _FADE_S).clip(0, 1)
    decay = voice.sustain + (1 - voice.sustain) * np.exp(-4 * age_s)
    return harmonics * fade * decay * (note.velocity or _USUAL_VELOCITY) / 127


def _add_hits(block: np.ndarray, hits: Hits) -> None:
    for time_s, key, velocity in zip(hits.time_s.tolist(), hits.key.tolist(), hits.velocity.tolist(), strict=True):
        start = round(time_s * _RATE)
        sound = _stroke(_DRUM_OF_KEY.get(key, _OTHER_PERCUSSION))[max(-start, 0) : len(block) - start]
        block[max(start, 0) :][: len(sound)] += sound * (velocity or _USUAL_VELOCITY) / 127


@cache
def _stroke(drum: _Drum) -> np.ndarray:
    """A tone that drops to its pitch, and noise, decaying together."""
    age_s = np.arange(round(_HIT_S * _RATE)) / _RATE
    tone = np.sin(2 * np.pi * np.cumsum(drum.tone_hz * (1 + np.exp(-age_s / 0.02))) / _RATE)
    spectrum = np.fft.rfft(np.random.default_rng(0).normal(size=len(age_s)))
    noise = np.fft.irfft(spectrum * (np.fft.rfftfreq(len(age_s), 1 / _RATE) > drum.lowest_noise_hz))
    return 3 * (tone + drum.noise * noise / noise.std()) * np.exp(-age_s / drum.decay_s) * (1 - age_s / _HIT_S)


FORMATS = [Format("wav", ".notes.wav", write=write_sonification, other_suffixes=(".wav",))]
