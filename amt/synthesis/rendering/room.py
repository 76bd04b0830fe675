"""What a room and a microphone add."""

from functools import cache
from pathlib import Path

import numpy as np
import scipy

from amt.audio import read_audio
from amt.files.folders import find_audio
from amt.synthesis import SAMPLE_RATE
from amt.synthesis.chance import Rng, log_uniform, pick, wander
from amt.synthesis.performing.take import Take
from amt.synthesis.rendering.envelopes import add_at
from amt.synthesis.rendering.filters import burst, filtered, noise_band, resonances
from amt.synthesis.rendering.modes import decaying_modes

_LONGEST_RESPONSE_S = 1.5
_DIRECT_S = 0.003  # of an impulse response, after its peak


def as_recorded(rng: Rng, mix: np.ndarray, take: Take, expression: float, room: bool) -> np.ndarray:
    """The players' sum, whose tracks have about unit power, with all that is heard beside them."""
    responses = _measured_rooms(take.sources.folder)
    if responses and rng.random() < 0.2 * expression:
        mix += log_uniform(rng, 0.1, 1) * scipy.signal.fftconvolve(mix, pick(rng, responses))[: len(mix)]
    if rng.random() < (0.015 * expression if take.players else 0.35):
        mix += applause(rng, len(mix)) * log_uniform(rng, 0.02, 0.4)
    if not take.players or rng.random() < 0.3 * expression:
        mix += room_noise(rng, len(mix)) * log_uniform(rng, 0.003, 0.08)
    if rng.random() < 0.1 * expression:
        mix = overdriven(rng, mix)
    if room:
        mix = in_a_room(rng, mix)
    return mix


def room_noise(rng: Rng, samples: int) -> np.ndarray:
    """Hiss, rumble, gusts or crackle, some of it with mains hum, at unit power."""
    sound = noise_band(rng, samples, centre_hz=log_uniform(rng, 15, 6000), steepness=rng.uniform(0, 3))
    if rng.random() < 0.5:
        gusts = rng.uniform(0.3, 1.5) * wander(rng, samples, period=log_uniform(rng, 100, 8000))
        sound *= np.exp(gusts).astype(np.float32)
    sound = filtered(sound, resonances(rng, depth_db=rng.uniform(0, 5)))
    if rng.random() < 0.25:
        hum = _mains_hum(rng, samples)
        sound = sound / sound.std() + hum / hum.std() * log_uniform(rng, 0.3, 10)
    return sound / sound.std()


def applause(rng: Rng, samples: int) -> np.ndarray:
    """From a few people to a crowd, at unit power. Each keeps a pace of their own."""
    sound = np.zeros(samples, dtype=np.float32)
    duration_s = samples / SAMPLE_RATE
    for _ in range(round(log_uniform(rng, 2, 50))):
        clap = burst(rng, log_uniform(rng, 0.003, 0.02), log_uniform(rng, 700, 3000)) * rng.lognormal(0, 0.6)
        period_s = rng.uniform(0.18, 0.45)
        for time_s in np.arange(rng.uniform(0, min(period_s, duration_s)), duration_s, period_s):
            add_at(sound, time_s + rng.normal(0, 0.015), clap * rng.uniform(0.5, 1))
    return sound / (sound.std() + 1e-9)


def in_a_room(rng: Rng, sound: np.ndarray) -> np.ndarray:
    """With reverberation, a microphone's colour and a floor of noise, for clips that augmentation never sees."""
    time_s = np.arange(SAMPLE_RATE) / SAMPLE_RATE
    echoes = noise_band(rng, SAMPLE_RATE, centre_hz=500, steepness=0.7)
    reverberation_s = rng.uniform(0.3, 1.8)
    echoes = echoes * np.exp(-6.9 * time_s / reverberation_s) * (time_s > 0.005)
    echoes *= log_uniform(rng, 0.1, 0.6) / np.linalg.norm(echoes)
    reflected = scipy.signal.fftconvolve(sound, echoes)[: len(sound)]
    heard = filtered(sound + reflected, resonances(rng, depth_db=3))
    floor = room_noise(rng, len(sound)) * heard.std() * log_uniform(rng, 0.005, 0.08)
    return (heard + floor).astype(np.float32)


def overdriven(rng: Rng, sound: np.ndarray) -> np.ndarray:
    bias = 0.1  # which adds even harmonics
    driven = rng.uniform(0.7, 2.5) * sound / max(np.abs(sound).max(), 1e-9)
    return np.tanh(driven + bias) - np.float32(np.tanh(bias))


def _mains_hum(rng: Rng, samples: int) -> np.ndarray:
    order = np.arange(1, 13)
    levels = rng.lognormal(0, 1.2, len(order)) / order ** rng.uniform(0.5, 2)
    phases = np.exp(7j * rng.random(len(order)))
    mains_hz = pick(rng, (50, 60)) * rng.normal(1, 0.001)
    return decaying_modes(mains_hz * order, np.zeros(len(order)), levels * phases, samples)


@cache
def _measured_rooms(folder: Path | None) -> list[np.ndarray]:
    """The responses in the folder's `rooms/`, without their direct sound, at unit energy."""
    if folder is None or not (folder / "rooms").is_dir():
        return []
    responses = []
    for path in find_audio(folder / "rooms"):
        response = read_audio(path, SAMPLE_RATE)
        response = response[np.abs(response).argmax() :][: round(_LONGEST_RESPONSE_S * SAMPLE_RATE)]
        response[: round(_DIRECT_S * SAMPLE_RATE)] = 0
        responses.append(response / (np.linalg.norm(response) + 1e-9))
    return responses
