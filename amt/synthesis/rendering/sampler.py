"""Playing gestures with recordings of single notes, which a sound font would have cut short and looped."""

from functools import lru_cache
from pathlib import Path

import numpy as np
import scipy
import soxr

from amt.audio import read_audio
from amt.errors import AmtError
from amt.synthesis import SAMPLE_RATE
from amt.synthesis.chance import Rng, log_uniform
from amt.synthesis.instruments import Instrument
from amt.synthesis.performing.banks import Bank
from amt.synthesis.performing.gestures import Gesture
from amt.synthesis.rendering.envelopes import Damper, add_at, at_samples, velocity_gain

_OVERSAMPLING = 2  # which makes linear interpolation clean enough
_LONGEST_S = 7
_FADE = 48  # samples


def play(rng: Rng, bank: Bank, instrument: Instrument, gestures: list[Gesture], samples: int) -> np.ndarray:
    """A note is often taken from a neighbour of its nearest recording, so that one bank has many timbres."""
    keys = np.array(list(bank.layers))
    shift = rng.normal(0, 1.5)
    damper = Damper.draw(rng, instrument.family, residues=(0.0, 0.06, 0.15) if instrument.struck else (0.0,))
    bright_hz = log_uniform(rng, 1000, 12000)
    track = np.zeros(samples, dtype=np.float32)
    for gesture in gestures:
        note = gesture.note
        held = round((note.offset_s - note.onset_s) * SAMPLE_RATE)
        count = min(held + damper.samples, samples - round(note.onset_s * SAMPLE_RATE))
        if count <= 0:
            continue
        key = int(keys[np.abs(keys - note.pitch - shift - rng.normal(0, 0.7)).argmin()])
        layers = bank.layers[key]
        force = np.clip(note.velocity / 128 + rng.normal(0, 0.05), 0, 0.99)
        recording = _recording(layers[int(force * len(layers))])

        bend = np.zeros(1) if gesture.bend is None else gesture.bend
        speeds = _OVERSAMPLING * 2 ** ((note.pitch - key + rng.normal(0, 0.03) + bend) / 12)
        wave = _read(recording, np.cumsum(at_samples(speeds, count)), looped=not instrument.struck)
        if gesture.gain is not None:
            wave *= at_samples(gesture.gain, count)
        wave[held:] *= damper.gain(rng, np.arange(max(count - held, 0), dtype=np.float32) / SAMPLE_RATE)
        if len(layers) == 1 and instrument.struck:  # a soft note is a duller one too
            pole = np.exp(-2 * np.pi * bright_hz * (note.velocity / 90) ** 2 / SAMPLE_RATE)
            wave = scipy.signal.lfilter([1 - pole], [1, -pole], wave)
        add_at(track, note.onset_s, wave * velocity_gain(note.velocity))
    return track


@lru_cache(maxsize=1024)
def _recording(path: Path) -> np.ndarray:
    """From the start of the attack, at unit power over its loudest tenth of a second."""
    wave = read_audio(path, SAMPLE_RATE)[: (_LONGEST_S + 1) * SAMPLE_RATE]
    if len(wave) < SAMPLE_RATE // 5 or not wave.any():
        raise AmtError(f"{path}: is silent, or too short for a note")
    level = np.abs(wave) / np.abs(wave).max()
    heard = int((level > 0.05).argmax())
    full = int((level > 0.3).argmax())
    # A slow swell is cut short, or brief notes would be labelled and never heard.
    start = max(heard - _FADE, full - SAMPLE_RATE // 20, 0)
    wave = wave[start : start + _LONGEST_S * SAMPLE_RATE]
    wave[:_FADE] *= np.linspace(0, 1, len(wave[:_FADE]))
    power = scipy.signal.oaconvolve(wave**2, np.full(SAMPLE_RATE // 10, 10 / SAMPLE_RATE)).max()
    return soxr.resample(wave / np.float32(power**0.5), 1, _OVERSAMPLING)


def _read(recording: np.ndarray, positions: np.ndarray, looped: bool) -> np.ndarray:
    """A held note goes back and forth over the steady middle of its recording; a struck one ends with it."""
    if looped:
        loop_start = 0.2 * len(recording)
        loop_end = 0.6 * len(recording)
        span = loop_end - loop_start
        late = positions[positions.searchsorted(loop_end) :]
        late[:] = loop_start + np.abs((late - loop_end) % (2 * span) - span)
    whole = positions.astype(int)
    before = recording.take(whole, mode="clip")
    after = recording.take(whole + 1, mode="clip")
    return (before + (after - before) * (positions - whole).astype(np.float32)) * (whole < len(recording))
