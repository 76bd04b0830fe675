"""What instruments add to their notes, at levels that suit a part of unit power."""

from itertools import pairwise

import numpy as np
import scipy

from amt.music.notes import Note
from amt.music.pitch import midi_to_hz
from amt.synthesis import SAMPLE_RATE
from amt.synthesis.chance import Rng, log_uniform, pick
from amt.synthesis.instruments import OPEN_STRINGS, Instrument
from amt.synthesis.performing.gestures import CONTROL_RATE, Gesture
from amt.synthesis.rendering.envelopes import add_at
from amt.synthesis.rendering.filters import burst, noise_band
from amt.synthesis.rendering.modes import decaying_modes


def playing_noise(rng: Rng, instrument: Instrument, gestures: list[Gesture], samples: int) -> np.ndarray:
    """Hammers, picks, bows, keys and consonants."""
    track = np.zeros(samples, dtype=np.float32)
    notes = [gesture.note for gesture in gestures]
    if instrument.family == "voice":
        _add_consonants(rng, track, gestures)
        _add_breaths(rng, track, notes, loudest=0.2)
    elif instrument.family == "bowed":
        _add_clicks(rng, track, notes, loudest=0.35)
    elif instrument.family in ("reed", "clarinet", "flute", "brass"):
        _add_clicks(rng, track, notes, loudest=0.06 if instrument.family == "brass" else 0.15)
        _add_breaths(rng, track, notes, loudest=0.04)
    elif instrument.struck:
        _add_knocks(rng, track, notes, is_guitar=instrument.family == "guitar")
    return track


def sympathy(rng: Rng, family: str, track: np.ndarray) -> np.ndarray:
    """A guitar's open strings or a piano's free ones, ringing faintly in answer to those that were struck."""
    if family not in ("guitar", "piano") or rng.random() < 0.25:
        return np.zeros_like(track)
    keys = OPEN_STRINGS + pick(rng, (0, 0, 0, -1, -2, 2)) if family == "guitar" else rng.integers(28, 100, 24)
    fundamentals_hz = midi_to_hz(keys + rng.normal(0, 0.04, len(keys)))
    hz = np.outer(fundamentals_hz, np.arange(1, 7)).ravel()
    hz = hz[hz < 5000]
    decay_per_s = rng.uniform(0.4, 3, len(hz)) * (1 + hz / 900)
    amplitudes = rng.lognormal(0, 1.0, len(hz)) * 100 / hz + 0j
    response = decaying_modes(hz, decay_per_s, amplitudes, 3 * SAMPLE_RATE)
    ringing = scipy.signal.fftconvolve(track.astype(np.float32), response)[: len(track)]
    # Levelled, since a string in tune with a note would otherwise drown all the others.
    level = scipy.ndimage.uniform_filter1d(np.abs(ringing), SAMPLE_RATE) + 0.3 * np.abs(ringing).mean() + 1e-9
    return ringing / level * log_uniform(rng, 0.008, 0.16 if family == "guitar" else 0.06)


def _add_consonants(rng: Rng, track: np.ndarray, gestures: list[Gesture]) -> None:
    """Hisses and bursts, each of which ends where a syllable's vowel starts."""
    loudest = log_uniform(rng, 0.15, 1.2)
    last_offset_s = 0.0
    for gesture in gestures:
        note = gesture.note
        room_s = np.clip(note.onset_s - last_offset_s + 0.03, 0.05, 0.26)
        _add_consonant(rng, track, note.onset_s, room_s, loudest, share=0.65)
        for point in gesture.syllables:
            _add_consonant(rng, track, note.onset_s + point / CONTROL_RATE, 0.08, loudest, share=0.3)
        last_offset_s = note.offset_s


def _add_consonant(rng: Rng, track: np.ndarray, end_s: float, longest_s: float, loudest: float, share: float) -> None:
    if rng.random() < share:
        length_s = longest_s * rng.uniform(0.3, 1.2)
        centre_hz = pick(rng, (1500, 3500, 5000, 6000, 7000)) * rng.uniform(0.8, 1.2)
        hiss = _puff(rng, round(length_s * SAMPLE_RATE), centre_hz)
        add_at(track, end_s - 0.9 * length_s, loudest * log_uniform(rng, 0.15, 1) * hiss)


def _add_breaths(rng: Rng, track: np.ndarray, notes: list[Note], loudest: float) -> None:
    for before, note in pairwise(notes):
        if note.onset_s - before.offset_s > 0.3 and rng.random() < 0.6:
            air = _puff(rng, SAMPLE_RATE // 4, centre_hz=log_uniform(rng, 900, 2500))
            add_at(track, note.onset_s - 0.3, loudest * log_uniform(rng, 0.1, 1) * air)


def _puff(rng: Rng, samples: int, centre_hz: float) -> np.ndarray:
    return noise_band(rng, samples, centre_hz, steepness=3) * np.hanning(samples)


def _add_clicks(rng: Rng, track: np.ndarray, notes: list[Note], loudest: float) -> None:
    """The bite of a bow, or keys and a tongue."""
    clicks = [burst(rng, log_uniform(rng, 0.005, 0.04), log_uniform(rng, 200, 4000)) for _ in range(3)]
    level = loudest * log_uniform(rng, 0.07, 1)
    for note in notes:
        add_at(track, note.onset_s, level * rng.random() ** 2 * pick(rng, clicks))


def _add_knocks(rng: Rng, track: np.ndarray, notes: list[Note], is_guitar: bool) -> None:
    body = _body_thump(rng)
    knocks = [burst(rng, log_uniform(rng, 0.006, 0.04), log_uniform(rng, 100, 2500)) for _ in range(4)]
    thump_level = log_uniform(rng, 0.05, 0.9 if is_guitar else 0.3)
    knock_level = log_uniform(rng, 0.04, 0.6)
    for note in notes:
        force = (note.velocity / 90) ** 1.5 * rng.uniform(0.4, 1)
        add_at(track, note.onset_s, thump_level * force * body)
        add_at(track, note.onset_s, knock_level * force * pick(rng, knocks))
        if rng.random() < 0.2:
            add_at(track, note.offset_s, knock_level * rng.random() * pick(rng, knocks))
    if is_guitar:
        duration_s = len(track) / SAMPLE_RATE
        muted_strokes = rng.poisson(duration_s * pick(rng, (0.1, 0.3, 1.5)))
        for _ in range(muted_strokes):
            time_s = rng.uniform(0, duration_s)
            add_at(track, time_s, rng.uniform(0, 1.2) * pick(rng, knocks))
            add_at(track, time_s, thump_level * body)


def _body_thump(rng: Rng) -> np.ndarray:
    """Every attack also rings the body, whose modes have pitches but are not notes."""
    time_s = np.arange(SAMPLE_RATE // 3) / SAMPLE_RATE
    modes_hz = rng.uniform(85, 120) * np.array([1, rng.uniform(1.7, 2.2), rng.uniform(2.3, 4.5)])
    thump = np.zeros(len(time_s))
    for hz in modes_hz:
        thump += rng.random() * np.sin(2 * np.pi * hz * time_s) * np.exp(-time_s / rng.uniform(0.015, 0.07))
    return thump
