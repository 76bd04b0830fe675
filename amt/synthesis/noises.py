"""Sound that is not a note: what instruments and rooms add, and the resonances that colour it all."""

from collections.abc import Callable
from itertools import pairwise

import numpy as np
import scipy  # which loads each part on first use; `signal` takes half a second

from amt.music.pitch import midi_to_hz
from amt.synthesis import SAMPLE_RATE
from amt.synthesis.gestures import Gesture, wander
from amt.synthesis.harmony import log_uniform, pick
from amt.synthesis.modes import decaying_modes

_OCTAVES = np.linspace(4, 13, 256)


def resonances(rng: np.random.Generator, depth_db: float) -> Callable[[np.ndarray], np.ndarray]:
    """A random gain as a function of frequency, with broad hills and narrow peaks, like an instrument's body."""
    gain = 10 ** (depth_db * (0.8 * wander(rng, 256, 24) + 0.7 * wander(rng, 256, 4)) / 20)
    return lambda hz: np.interp(np.log2(hz + 1), _OCTAVES, gain)


def filtered(samples: np.ndarray, response: Callable[[np.ndarray], np.ndarray]) -> np.ndarray:
    size = scipy.fft.next_fast_len(len(samples) + 1024, real=True)
    gain = response(scipy.fft.rfftfreq(size, 1 / SAMPLE_RATE)).astype(np.float32)
    return scipy.fft.irfft(scipy.fft.rfft(samples, size) * gain, size)[: len(samples)]


def _band(rng: np.random.Generator, samples: int, centre_hz: float, steepness: float = 1.5) -> np.ndarray:
    hiss = filtered(
        rng.standard_normal(samples, dtype=np.float32), lambda hz: 1 / np.cosh(steepness * np.log((hz + 1) / centre_hz))
    )
    return hiss / hiss.std()


def burst(rng: np.random.Generator, decay_s: float, centre_hz: float) -> np.ndarray:
    samples = round(5 * decay_s * SAMPLE_RATE)
    return _band(rng, samples, centre_hz) * np.exp(-5 * np.arange(samples) / samples)


def playing_noise(rng: np.random.Generator, family: str, gestures: list[Gesture], samples: int) -> np.ndarray:
    """Hammers, picks, bows, keys and consonants, at a level that suits a part of unit power."""
    events: list[tuple[float, float, np.ndarray]] = []
    notes = [gesture.note for gesture in gestures]
    if family == "voice":
        for note in notes:
            if rng.random() < 0.45:
                hiss = _band(rng, round(rng.uniform(0.02, 0.13) * SAMPLE_RATE), log_uniform(rng, 1200, 7000), 3)
                events.append(
                    (note.onset_s - len(hiss) / SAMPLE_RATE, log_uniform(rng, 0.03, 0.5), hiss * np.hanning(len(hiss)))
                )
        for before, note in pairwise(notes):
            if note.onset_s - before.offset_s > 0.3 and rng.random() < 0.6:  # a breath
                air = _band(rng, round(0.25 * SAMPLE_RATE), log_uniform(rng, 900, 2500), 3)
                events.append((note.onset_s - 0.3, log_uniform(rng, 0.02, 0.2), air * np.hanning(len(air))))
    elif family in ("bowed", "reed", "clarinet", "flute"):  # the bite of a bow, or keys and a tongue
        clicks = [burst(rng, log_uniform(rng, 0.005, 0.04), log_uniform(rng, 200, 4000)) for _ in range(3)]
        loudest = log_uniform(rng, 0.02, 0.3)
        events += [(note.onset_s, loudest * rng.random() ** 2, pick(rng, clicks)) for note in notes]
    elif family in ("piano", "guitar", "plucked", "mallet"):
        # Every attack also rings the body, whose modes have pitches but are not notes.
        time_s = np.arange(SAMPLE_RATE // 3) / SAMPLE_RATE
        modes_hz = rng.uniform(85, 120) * np.array([1, rng.uniform(1.7, 2.2), rng.uniform(2.3, 4.5)])
        body = sum(
            rng.random() * np.sin(2 * np.pi * hz * time_s) * np.exp(-time_s / rng.uniform(0.015, 0.07))
            for hz in modes_hz
        )
        knocks = [burst(rng, log_uniform(rng, 0.006, 0.04), log_uniform(rng, 100, 2500)) for _ in range(4)]
        thump, knock = log_uniform(rng, 0.05, 0.9 if family == "guitar" else 0.3), log_uniform(rng, 0.04, 0.6)
        for note in notes:
            force = (note.velocity / 90) ** 1.5 * rng.uniform(0.4, 1)
            events += [
                (note.onset_s, thump * force, np.asarray(body)),
                (note.onset_s, knock * force, pick(rng, knocks)),
            ]
            if rng.random() < 0.2:
                events.append((note.offset_s, knock * rng.random(), pick(rng, knocks)))
        for _ in range(rng.poisson(samples / SAMPLE_RATE * pick(rng, (0.1, 0.3, 1.5))) if family == "guitar" else 0):
            time = rng.uniform(0, samples / SAMPLE_RATE)  # a muted stroke
            events += [(time, rng.uniform(0, 1.2), pick(rng, knocks)), (time, thump, np.asarray(body))]
    track = np.zeros(samples, dtype=np.float32)
    for time, level, wave in events:
        start = max(round(time * SAMPLE_RATE), 0)
        track[start : start + len(wave)] += level * wave[: max(samples - start, 0)]
    return track


def sympathy(rng: np.random.Generator, family: str, track: np.ndarray) -> np.ndarray:
    """A guitar's open strings or a piano's free ones, ringing faintly in answer to those that were struck."""
    if family not in ("guitar", "piano") or rng.random() < 0.25:
        return np.zeros_like(track)
    keys = (
        np.array([40, 45, 50, 55, 59, 64]) + pick(rng, (0, 0, 0, -1, -2, 2))
        if family == "guitar"
        else rng.integers(28, 100, 24)
    )
    hz = (midi_to_hz(keys + rng.normal(0, 0.04, len(keys)))[:, None] * np.arange(1, 7)).ravel()
    hz = hz[hz < 5000]
    decay_per_s = rng.uniform(0.4, 3, len(hz)) * (1 + hz / 900)
    response = decaying_modes(hz, decay_per_s, rng.lognormal(0, 1.0, len(hz)) * 100 / hz + 0j, 3 * SAMPLE_RATE)
    ringing = scipy.signal.fftconvolve(track.astype(np.float32), response)[: len(track)]
    # Levelled, since a string in tune with a note would otherwise drown all the others.
    level = scipy.ndimage.uniform_filter1d(np.abs(ringing), SAMPLE_RATE) + 0.3 * np.abs(ringing).mean() + 1e-9
    return ringing / level * log_uniform(rng, 0.008, 0.16 if family == "guitar" else 0.06)


def room_noise(rng: np.random.Generator, samples: int) -> np.ndarray:
    """Hiss, rumble, gusts or crackle, some of it with mains hum, at unit power."""
    sound = _band(rng, samples, log_uniform(rng, 15, 6000), rng.uniform(0, 3))
    if rng.random() < 0.5:
        sound *= np.exp(rng.uniform(0.3, 1.5) * wander(rng, samples, log_uniform(rng, 100, 8000))).astype(np.float32)
    sound = filtered(sound, resonances(rng, rng.uniform(0, 5)))
    if rng.random() < 0.25:
        order = np.arange(1, 13)
        level = rng.lognormal(0, 1.2, len(order)) / order ** rng.uniform(0.5, 2) * np.exp(7j * rng.random(len(order)))
        hum = decaying_modes(pick(rng, (50, 60)) * rng.normal(1, 0.001) * order, 0.0 * order, level, samples)
        sound = sound / sound.std() + hum / hum.std() * log_uniform(rng, 0.3, 10)
    return sound / sound.std()


def in_a_room(rng: np.random.Generator, sound: np.ndarray) -> np.ndarray:
    """With reverberation, a microphone's colour and a floor of noise, for clips that augmentation never sees."""
    time_s = np.arange(SAMPLE_RATE) / SAMPLE_RATE
    echoes = _band(rng, SAMPLE_RATE, 500, 0.7) * np.exp(-6.9 * time_s / rng.uniform(0.3, 1.8)) * (time_s > 0.005)
    echoes *= log_uniform(rng, 0.1, 0.6) / np.linalg.norm(echoes)
    heard = filtered(sound + scipy.signal.fftconvolve(sound, echoes)[: len(sound)], resonances(rng, 3))
    return (heard + room_noise(rng, len(sound)) * heard.std() * log_uniform(rng, 0.005, 0.08)).astype(np.float32)
