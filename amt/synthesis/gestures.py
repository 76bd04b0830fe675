"""How a part is played. A gesture is one attack: a note, or several slurred together, with its curves."""

from dataclasses import dataclass
from itertools import pairwise

import numpy as np

from amt.music.notes import Note
from amt.synthesis import SAMPLE_RATE
from amt.synthesis.harmony import log_uniform, pick
from amt.synthesis.instruments import Part

CONTROL_RATE = 250
_RELEASE_S = 0.035

# Family: the most vibrato and drift in semitones, the longest glide in seconds, the share of slurs.
_MANNERS = {
    "voice": (1.4, 0.25, 0.2, 0.65),
    "bowed": (0.45, 0.1, 0.08, 0.4),
    "flute": (0.18, 0.06, 0.025, 0.45),
    "reed": (0.18, 0.06, 0.025, 0.45),
    "clarinet": (0.05, 0.05, 0.025, 0.5),
    "brass": (0.12, 0.07, 0.04, 0.35),
    "guitar": (0.2, 0.02, 0.05, 0.15),
}


@dataclass(frozen=True)
class Gesture:
    """`bend` (semitones from `note.pitch`) and `gain` are sampled at `CONTROL_RATE`, or None for a plain note."""

    note: Note
    bend: np.ndarray | None = None
    gain: np.ndarray | None = None
    syllables: tuple[int, ...] = ()
    """The points at which a singer, without a break, starts another syllable."""


@dataclass(frozen=True)
class Damper:
    """How a note dies once it is let go. `residue` is the most that a damper or a finger leaves ringing."""

    release_s: float
    residue: float

    @property
    def samples(self) -> int:
        return round(max(5 * self.release_s, 0.8 * bool(self.residue)) * SAMPLE_RATE)

    def gain(self, rng: np.random.Generator, released_s: np.ndarray) -> np.ndarray:
        return np.maximum(np.exp(-released_s / self.release_s), self.residue * rng.random() * np.exp(-5 * released_s))


def at_samples(curve: np.ndarray, count: int) -> np.ndarray:
    """A curve at the sample rate, held at its last value."""
    return np.interp(np.arange(count), np.arange(len(curve)) * (SAMPLE_RATE / CONTROL_RATE), curve)


def wander(rng: np.random.Generator, length: int, period: float) -> np.ndarray:
    """A random curve of about unit size that turns every `period` points."""
    return np.interp(
        np.arange(length) / period + rng.random(),
        np.arange(length / period + 3),
        rng.normal(size=int(np.ceil(length / period + 3))),
    )


def gestures(rng: np.random.Generator, part: Part, expression: float) -> list[Gesture]:
    """`expression` scales vibrato, drift, glides and slurs, from none at 0 to a soloist's at 1."""
    family = part.instrument.family
    if family not in _MANNERS or not expression or (part.instrument.struck and not part.melodic):
        return [Gesture(_released(note, family)) for note in part.notes]
    vibrato, drift, glide_s, slurs = (expression * most for most in _MANNERS[family])
    vibrato, drift, slurs = vibrato * rng.random() ** 1.3, drift * rng.uniform(0.3, 1), slurs * rng.uniform(0, 1.6)
    chains: list[list[Note]] = []
    for note in part.notes:
        joins = (chain for chain in chains[-3:] if _can_slur(chain, note, family))
        if rng.random() < slurs and (chain := next(joins, None)):
            chain.append(note)
        else:
            chains.append([note])
    rate_hz = rng.uniform(4.5, 7)
    return [_shape(rng, chain, family, vibrato, rate_hz, drift, glide_s) for chain in chains]


def _released(note: Note, family: str) -> Note:
    """A piano note is labelled until its key rises, but others until they fall silent, so those are let go earlier."""
    early_s = 0.0 if family == "piano" else min(_RELEASE_S, (note.offset_s - note.onset_s) / 4)
    return note._replace(offset_s=note.offset_s - early_s)


def _can_slur(chain: list[Note], note: Note, family: str) -> bool:
    struck, repeated = family == "guitar", note.pitch == chain[-1].pitch
    near = (family == "voice" or not repeated) and abs(note.pitch - chain[0].pitch) <= (3 if struck else 7)
    fresh = note.onset_s - chain[0].onset_s < (0.5 if struck else 4)
    return near and fresh and abs(note.onset_s - chain[-1].offset_s) < (0.06 if repeated else 0.025)


def _shape(
    rng: np.random.Generator,
    chain: list[Note],
    family: str,
    vibrato: float,
    rate_hz: float,
    drift: float,
    glide_s: float,
) -> Gesture:
    first = _released(chain[0]._replace(offset_s=chain[-1].offset_s), family)
    time_s = first.onset_s + np.arange(round((first.offset_s - first.onset_s) * CONTROL_RATE) + 1) / CONTROL_RATE
    count, age_s = len(time_s), time_s - first.onset_s
    bend = drift * (0.7 * rng.normal() + 0.7 * wander(rng, count, 60) + 0.3 * wander(rng, count, 7))
    if rng.random() < 0.5:  # arriving from below, as a rule
        slowest_s = np.clip(0.2 * (chain[0].offset_s - first.onset_s), 0.02, 0.1 if family == "voice" else 0.06)
        bend += 6 * drift * rng.normal(-0.7, 0.8) * np.exp(-age_s / log_uniform(rng, 0.015, slowest_s))
    if family == "voice" and rng.random() < 0.3:
        bend -= rng.uniform(0, 8 * drift) * np.exp((time_s - first.offset_s) / 0.04)
    gain_db = rng.uniform(0.5, 3) * wander(rng, count, 130) + rng.normal(-1, 2.5) * age_s / max(age_s[-1], 0.6)
    syllables = []
    for before, note in pairwise(chain):
        since_s = time_s - note.onset_s
        step = 0.5 + 0.5 * np.tanh(4 * since_s / (0.004 + glide_s * rng.uniform(0.2, 1)))
        bend += (note.pitch - before.pitch + drift * rng.normal(0, 0.4)) * step
        if family == "voice":  # a singer overshoots a leap
            bend += rng.uniform(0, 0.2) * np.clip(note.pitch - before.pitch, -4, 4) * _bump(since_s - 0.09, 0.045)
        if family == "voice" and (note.pitch == before.pitch or rng.random() < 0.6):  # a voiced consonant
            closed = _bump(since_s + rng.uniform(0.01, 0.04), rng.uniform(0.02, 0.05))
            gain_db -= rng.uniform(3, 18) * closed
            bend -= rng.exponential(2.5 * drift) * closed
            syllables.append(round((note.onset_s - first.onset_s) * CONTROL_RATE))
        else:
            gain_db -= pick(rng, (0, 2, 5, 10)) * _bump(since_s, 0.025)
        age_s = np.where(since_s >= 0, since_s, age_s)
    cycle = np.sin(
        2 * np.pi * np.cumsum(rate_hz * (1 + 0.07 * wander(rng, count, 80))) / CONTROL_RATE + rng.uniform(0, 7)
    )
    cycle *= rng.uniform(0.5, 1) * (age_s / rng.uniform(0.05, 0.5)).clip(max=1)
    if family == "guitar":
        return Gesture(first, bend + vibrato * cycle)
    gain_db += min(8 * vibrato, 2.5) * cycle
    # Players ease into and out of notes; a sample alone starts and stops at full strength.
    gain_db -= pick(rng, (0, 0, 6, 12)) * np.exp(-(time_s - first.onset_s) / log_uniform(rng, 0.02, 0.12))
    gain_db -= pick(rng, (0, 4, 8, 14)) * np.exp((time_s - first.offset_s) / log_uniform(rng, 0.02, 0.12))
    return Gesture(first, bend + vibrato * cycle, 10 ** (gain_db / 20), tuple(syllables))


def _bump(time_s: np.ndarray, width_s: float) -> np.ndarray:
    return np.exp(-((time_s / width_s) ** 2))
