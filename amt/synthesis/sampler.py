"""Playing gestures with recordings of single notes, which a sound font would have cut short and looped."""

import re
from collections import defaultdict
from dataclasses import dataclass
from functools import lru_cache
from pathlib import Path

import numpy as np
import scipy
import soxr

from amt.audio import read_audio
from amt.audio.files import duration_s
from amt.errors import AmtError
from amt.files.folders import find_audio
from amt.music.pitch import named_pitch
from amt.synthesis import SAMPLE_RATE
from amt.synthesis.gestures import Damper, Gesture, at_samples
from amt.synthesis.harmony import log_uniform, pick
from amt.synthesis.instruments import ALL, Instrument

_NAME = re.compile(r"([a-g])([#sb]?)(\d)(?:v(\d+))?", re.IGNORECASE)
_OVERSAMPLING = 2  # which makes linear interpolation clean enough
_LONGEST_S = 7
_FADE = 48  # samples
_REACH = 5  # semitones by which a recording may be moved


@dataclass(frozen=True)
class Bank:
    """One instrument's recordings. Each pitch has its layers, from soft to loud."""

    name: str
    family: str
    layers: dict[int, list[Path]]

    def can_play(self, instrument: Instrument, gestures: list[Gesture]) -> bool:
        if instrument.family != self.family:
            return False
        pitches = np.array([gesture.note.pitch for gesture in gestures])
        distances = np.abs(pitches[:, None] - np.array(list(self.layers))).min(axis=1)
        return (distances <= _REACH).mean() >= 0.9


def find_banks(root: Path) -> list[Bank]:
    """From `FAMILY/INSTRUMENT/.../NOTE.wav`, where a note is named like C4, Bb3, F#2, Fs2 or, with its layer, C4v9."""
    families = sorted({instrument.family for instrument in ALL})
    found: dict[tuple[str, ...], dict[int, list[tuple[int, Path]]]] = defaultdict(lambda: defaultdict(list))
    for path in find_audio(root):
        if name := _NAME.fullmatch(path.stem):
            folders = path.relative_to(root).parts[:-1]
            if len(folders) < 2 or folders[0].lower() not in families:
                raise AmtError(f"{path}: belongs in FAMILY/INSTRUMENT/, where FAMILY is one of {', '.join(families)}")
            duration_s(path)  # so that a file that is not audio is refused now, and not in the middle of a run
            pitch = named_pitch(name[1], {"": 0, "b": -1}.get(name[2].lower(), 1), int(name[3]))
            found[folders[:2]][pitch].append((int(name[4] or 0), path))
    if not found:
        raise AmtError(
            f"{root}: holds no recorded notes, with names like C4.wav; data/README.md says where to get some"
        )
    return [
        Bank(f"{family}/{name}", family.lower(), {key: [path for _, path in sorted(row)] for key, row in keys.items()})
        for (family, name), keys in sorted(found.items())
    ]


@lru_cache(maxsize=1024)
def _recording(path: Path) -> np.ndarray:
    """From the start of the attack, at unit power over its loudest tenth of a second."""
    wave = read_audio(path, SAMPLE_RATE)[: (_LONGEST_S + 1) * SAMPLE_RATE]
    if len(wave) < SAMPLE_RATE // 5 or not wave.any():
        raise AmtError(f"{path}: is silent, or too short for a note")
    # A slow swell is cut short, or brief notes would be labelled and never heard.
    heard, full = (int((np.abs(wave) > share * np.abs(wave).max()).argmax()) for share in (0.05, 0.3))
    wave = wave[max(heard - _FADE, full - SAMPLE_RATE // 20, 0) :][: _LONGEST_S * SAMPLE_RATE]
    wave[:_FADE] *= np.linspace(0, 1, len(wave[:_FADE]))
    power = scipy.signal.oaconvolve(wave**2, np.full(SAMPLE_RATE // 10, 10 / SAMPLE_RATE)).max()
    return soxr.resample(wave / np.float32(power**0.5), 1, _OVERSAMPLING)


def play(
    rng: np.random.Generator, bank: Bank, instrument: Instrument, gestures: list[Gesture], samples: int
) -> np.ndarray:
    keys, shift = np.array(list(bank.layers)), rng.normal(0, 1.5)
    release_s = log_uniform(rng, 0.012, 0.09 if instrument.family == "piano" else 0.05)
    damper = Damper(release_s, pick(rng, (0.0, 0.06, 0.15)) * instrument.struck)
    bright_hz = log_uniform(rng, 1000, 12000)
    track = np.zeros(samples, dtype=np.float32)
    for gesture in gestures:
        note = gesture.note
        key = int(keys[np.abs(keys - note.pitch - shift - rng.normal(0, 0.7)).argmin()])
        layers = bank.layers[key]
        source = _recording(layers[int(np.clip(note.velocity / 128 + rng.normal(0, 0.05), 0, 0.99) * len(layers))])
        start, held = round(note.onset_s * SAMPLE_RATE), round((note.offset_s - note.onset_s) * SAMPLE_RATE)
        count = min(held + damper.samples, samples - start)
        if count <= 0:
            continue
        bend = np.zeros(1) if gesture.bend is None else gesture.bend
        speeds = _OVERSAMPLING * 2 ** ((note.pitch - key + rng.normal(0, 0.03) + bend) / 12)
        wave = _read(source, np.cumsum(at_samples(speeds, count)), looped=not instrument.struck)
        if gesture.gain is not None:
            wave *= at_samples(gesture.gain, count)
        wave[held:] *= damper.gain(rng, np.arange(max(count - held, 0), dtype=np.float32) / SAMPLE_RATE)
        if len(layers) == 1:  # a soft note is a duller one too
            pole = np.exp(-2 * np.pi * bright_hz * (note.velocity / 90) ** 2 / SAMPLE_RATE)
            wave = scipy.signal.lfilter([1 - pole], [1, -pole], wave)
        track[start : start + count] += wave * (note.velocity / 100) ** 1.7
    return track


def _read(source: np.ndarray, positions: np.ndarray, looped: bool) -> np.ndarray:
    """A held note goes back and forth over the steady middle of its recording; a struck one ends with it."""
    if looped:
        low, high = 0.2 * len(source), 0.6 * len(source)
        late = positions[positions.searchsorted(high) :]
        late[:] = low + np.abs((late - high) % (2 * (high - low)) - (high - low))
    whole = positions.astype(int)
    before, after = source.take(whole, mode="clip"), source.take(whole + 1, mode="clip")
    return (before + (after - before) * (positions - whole).astype(np.float32)) * (whole < len(source))
