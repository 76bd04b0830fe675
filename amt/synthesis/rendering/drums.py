"""Playing a drum part on a kit that is put together anew each time.

There are few kits to learn from, so every drum comes from a source of its own, a recorded kit, a font or the
synthesiser, and is then retuned, damped and equalised. A drum is a few strokes, from soft to loud, which are added
to the track at each hit.
"""

import re
from collections import defaultdict
from functools import cache, lru_cache, partial
from pathlib import Path

import numpy as np
import soxr

from amt.audio import read_audio
from amt.errors import AmtError
from amt.files.folders import find_audio
from amt.music.events import DRUMS as KINDS
from amt.music.notes import Note, Notes
from amt.synthesis import SAMPLE_RATE
from amt.synthesis.chance import Rng, log_uniform, pick
from amt.synthesis.instruments import DRUMS
from amt.synthesis.performing.casting import Sources
from amt.synthesis.performing.fonts import Preset
from amt.synthesis.performing.gestures import Gesture
from amt.synthesis.rendering import soundfont
from amt.synthesis.rendering.envelopes import add_at
from amt.synthesis.rendering.filters import burst, filtered, resonances
from amt.synthesis.rendering.synthesiser.drums import strokes

_Kit = dict[int, list[Path]]
"""For each key, from soft to loud."""

_STROKE_NAME = re.compile(r"(?P<key>\d+)v(?P<layer>\d+)")
_RECORDED_SHARE = 0.7  # of the drums that some recorded kit has
_BLENDED_SHARE = 0.35  # of the drums are two sources at once, which makes a third
_STROKES = 3
_LONGEST_S = 2.5
_SPARE_SEMITONES = 4  # strokes are kept this much slower, so that one that is tuned down still has its treble
_KEPT_RATE = round(SAMPLE_RATE * 2 ** (_SPARE_SEMITONES / 12))

_KICKS = KINDS["kick"]
_TOMS = KINDS["tom"]
_HI_HATS = KINDS["hi-hat"]
_DAMPING = {46: 0.4} | dict.fromkeys(KINDS["cymbal"], 0.15)  # beside a drum's; a damped open hi-hat is half open
# Keys that stand in for each other, with their usual level and its spread in dB.
_GROUPS = {
    _KICKS: (1, 4),
    (38, 40): (-1, 3.5),
    (37,): (-8, 4),
    _TOMS: (-2, 3.5),
    (42,): (-16, 5),
    (44,): (-20, 4),
    (46,): (-16, 4.5),
    (49, 52, 55, 57): (-12, 4.5),
    (51, 53, 59): (-18, 5),
}
_OTHER_LEVEL_DB = (-14, 5)
_CHOKE = np.exp(-np.arange(SAMPLE_RATE // 16, dtype=np.float32) / (0.012 * SAMPLE_RATE))


def play(rng: Rng, sources: Sources, hits: Notes, samples: int) -> np.ndarray:
    """`hits` have General MIDI's drum keys for pitches."""
    keys = hits.pitch.astype(int)
    kit_seed = rng.integers(2**32)
    touch = rng.uniform(1.0, 2.0)
    hi_hats_s = np.append(hits.onset_s[np.isin(keys, _HI_HATS)], np.inf)
    track = np.zeros(samples, dtype=np.float32)
    for key in np.unique(keys).tolist():
        # The toms of one kit share their source and treatment, as do the sounds of its hi-hat.
        family = next((group for group in (_TOMS, _HI_HATS) if key in group), (key,))
        drum = _drum(np.random.default_rng([kit_seed, *family]), sources, key)
        own = hits[keys == key]
        for time_s, velocity in zip(own.onset_s.tolist(), own.velocity.tolist(), strict=True):
            force = min(max(velocity / 128 + rng.normal(0, 0.15), 0), 0.99)
            wave = drum[int(force * len(drum))] * float((velocity / 100) ** touch * rng.lognormal(0, 0.1))
            if key in _HI_HATS:
                wave = _choked(wave, hi_hats_s[hi_hats_s.searchsorted(time_s + 0.04)] - time_s)
            add_at(track, time_s, wave)
    return track


def _drum(rng: Rng, sources: Sources, key: int) -> list[np.ndarray]:
    group = next((group for group in _GROUPS if key in group), (key,))
    usual_db, spread_db = _GROUPS.get(group, _OTHER_LEVEL_DB)
    gain = 10 ** (rng.normal(usual_db, spread_db) / 20)
    speed = 2 ** (np.clip(rng.normal(0, 2.2), -5, 5) / 12)
    damping_per_s = pick(rng, (0, 0, 1)) * log_uniform(rng, 2, 25) * _DAMPING.get(key, 1)
    body = resonances(rng, depth_db=rng.uniform(1, 5))
    tilt = rng.normal(0, 0.3)
    low_cut_hz = log_uniform(rng, 15, 70 if key in _KICKS + _TOMS else 300)
    rattle = pick(rng, (0, 1)) * log_uniform(rng, 0.008, 0.08) * (key in _KICKS + _TOMS)
    click = pick(rng, (0, 1)) * log_uniform(rng, 0.05, 0.7) * (key in _KICKS + _TOMS)
    beater = burst(rng, log_uniform(rng, 0.003, 0.02), log_uniform(rng, 1200, 5000), steepness=0.8)

    def tone(hz: np.ndarray) -> np.ndarray:
        return body(hz) * (1 + hz / 300) ** tilt * hz**2 / (hz**2 + low_cut_hz**2)

    raw = _strokes(rng, sources, key, group, speed)
    if rng.random() < _BLENDED_SHARE:
        others = _strokes(rng, sources, key, group, speed)
        raw = list(map(partial(_blended, share=rng.uniform(0.3, 0.7)), raw, others))
    drum = []
    for stroke in raw:
        wave = _levelled(filtered(stroke, tone)) * np.exp(-damping_per_s / SAMPLE_RATE * np.arange(len(stroke)))
        if rattle:  # the snare's wires answer the other drums
            add_at(wave, 0.004, rattle * burst(rng, log_uniform(rng, 0.04, 0.1), 3000))
        add_at(wave, 0.001, click * beater)
        drum.append((gain * wave).astype(np.float32))
    return drum


def _strokes(rng: Rng, sources: Sources, key: int, group: tuple[int, ...], speed: float) -> list[np.ndarray]:
    kits = [kit for kit in _recorded_kits(sources.folder) if kit.keys() & group]
    if kits and rng.random() < _RECORDED_SHARE:
        # Kits with many strokes are acoustic, and have more to teach than a drum machine's one sample.
        weights = np.sqrt([sum(map(len, kit.values())) for kit in kits])
        kit = kits[rng.choice(len(kits), p=weights / weights.sum())]
        layers = kit[key if key in kit else min(kit.keys() & group, key=lambda other: abs(other - key))]
        chosen = (np.arange(_STROKES) + rng.random(_STROKES)) * len(layers) / _STROKES
        kept = [_recorded_stroke(layers[int(layer)]) for layer in chosen]
    elif isinstance(preset := sources.choose(rng, DRUMS, np.array([key])), Preset):
        kept = [_font_stroke(preset, key, velocity) for velocity in (50, 85, 120)]
    else:
        return strokes(rng, key, _STROKES)
    # Where the layers are all one recording, this keeps the hits from being exact copies.
    return [soxr.resample(wave, _KEPT_RATE * speed * rng.normal(1, 0.006), SAMPLE_RATE, "MQ") for wave in kept]


@cache
def _recorded_kits(folder: Path | None) -> list[_Kit]:
    """From `drums/KIT/KEYvLAYER.wav`, where layers are louder as the number rises."""
    if folder is None or not (folder / "drums").is_dir():
        return []
    found = []
    for path in find_audio(folder / "drums"):
        name = _STROKE_NAME.fullmatch(path.stem)
        if not name:
            raise AmtError(f"{path}: a drum's stroke is named by its General MIDI key and its layer, as in 38v1.wav")
        found.append((path.parent, int(name["key"]), int(name["layer"]), path))
    kits: dict[Path, _Kit] = defaultdict(dict)
    for kit, key, _, path in sorted(found):
        kits[kit].setdefault(key, []).append(path)
    return list(kits.values())


@lru_cache(maxsize=2048)
def _recorded_stroke(path: Path) -> np.ndarray:
    wave = read_audio(path, _KEPT_RATE)
    if not wave.any():
        raise AmtError(f"{path}: is silent")
    return _trimmed(wave)


@lru_cache(maxsize=2048)
def _font_stroke(preset: Preset, key: int, velocity: int) -> np.ndarray:
    gesture = Gesture(Note(0, _LONGEST_S, key, velocity), bend=np.array([-_SPARE_SEMITONES]))
    return _trimmed(soundfont.play(preset, [gesture], round(_LONGEST_S * SAMPLE_RATE)))


def _trimmed(wave: np.ndarray) -> np.ndarray:
    """From the attack until it is inaudible, with its end faded."""
    level = np.abs(wave) / max(np.abs(wave).max(), 1e-12)
    start = max(int((level > 0.08).argmax()) - 16, 0)
    stop = len(wave) - int((level[::-1] > 1e-3).argmax())
    kept = wave[start:stop][: round(_LONGEST_S * _KEPT_RATE)]
    return kept * np.linspace(4, 0, len(kept), dtype=np.float32).clip(max=1)


def _levelled(wave: np.ndarray) -> np.ndarray:
    """At unit power over its first 60 ms."""
    samples = round(0.06 * SAMPLE_RATE)
    return wave / np.sqrt(np.sum(wave[:samples] ** 2) / samples + 1e-20)


def _blended(first: np.ndarray, second: np.ndarray, share: float) -> np.ndarray:
    wave = np.zeros(max(len(first), len(second)), dtype=np.float32)
    add_at(wave, 0, (1 - share) * _levelled(first))
    add_at(wave, 0, share * _levelled(second))
    return wave


def _choked(wave: np.ndarray, next_stroke_s: float) -> np.ndarray:
    """A hi-hat stops ringing when it is closed or struck again."""
    if next_stroke_s * SAMPLE_RATE >= len(wave):
        return wave
    start = round(next_stroke_s * SAMPLE_RATE)
    tail = wave[start : start + len(_CHOKE)]
    return np.append(wave[:start], tail * _CHOKE[: len(tail)])
