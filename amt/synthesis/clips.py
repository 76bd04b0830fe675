"""One seed, one clip: its labels and its sound."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np

from amt.errors import AmtError
from amt.music.notes import Notes
from amt.synthesis import SAMPLE_RATE, noises, sampler, soundfont
from amt.synthesis.gestures import Gesture, gestures
from amt.synthesis.harmony import log_uniform, pick
from amt.synthesis.instruments import Part
from amt.synthesis.styles import STYLES, humanise
from amt.synthesis.synthesiser import synthesise

# How often the built-in synthesiser stands in for a sound font. Fonts have no solo singers.
_SYNTHESISED = {"voice": 0.75, "guitar": 0.35, "piano": 0.2}
# A note begins, to a listener, once its pitch is there, and its sound starts this much sooner.
_SPEAKS_S = {"piano": 0.0, "plucked": 0.0, "mallet": 0.0, "guitar": 0.008, "voice": 0.016}
_RECORDED = 0.35  # the share of parts that go to recorded notes, where an instrument has them


@dataclass(frozen=True)
class Studio:
    """Makes clips in `styles`, drawn by weight. `expression`, from 0 to 1, scales all that blurs a note."""

    styles: Mapping[str, float]
    duration_s: float
    expression: float = 1.0
    fonts: Sequence[Path] = ()
    scores: Sequence[Notes] = ()
    banks: Sequence[sampler.Bank] = ()
    synthesiser: bool = True
    room: bool = False

    def __post_init__(self) -> None:
        if set(self.styles) - set(STYLES) or sum(self.styles.values()) <= 0:
            raise AmtError(f"data.styles needs weights for some of {', '.join(STYLES)}, not {dict(self.styles)}")

    def style(self, seed: Sequence[int]) -> str:
        weights = np.array(list(self.styles.values()), dtype=float)
        return list(self.styles)[np.random.default_rng([*seed, 0]).choice(len(weights), p=weights / weights.sum())]

    def notes(self, seed: Sequence[int]) -> Notes:
        notes = Notes.join(part.notes for part in self._parts(seed) if part.instrument.family != "drums")
        return _merge_unisons(notes)

    def audio(self, seed: Sequence[int]) -> tuple[np.ndarray, int]:
        rng, samples = np.random.default_rng([*seed, 2]), round(self.duration_s * SAMPLE_RATE)
        parts = self._parts(seed)
        mix = np.zeros(samples, dtype=np.float32)
        for part in parts:
            mix += self._play(rng, part, samples) * 10 ** ((part.gain_db + rng.normal(0, 3.8)) / 20)
        if not parts or rng.random() < 0.3 * self.expression:
            mix += noises.room_noise(rng, samples) * log_uniform(rng, 0.003, 0.08)
        if rng.random() < 0.1 * self.expression:  # an overdriven microphone
            mix = np.tanh(rng.uniform(0.7, 2.5) * mix / max(np.abs(mix).max(), 1e-9) + 0.1) - np.float32(np.tanh(0.1))
        if self.room:
            mix = noises.in_a_room(rng, mix)
        return 0.7 * mix / max(np.abs(mix).max(), 1e-9), SAMPLE_RATE

    def _parts(self, seed: Sequence[int]) -> list[Part]:
        rng = np.random.default_rng([*seed, 1])
        parts = [
            humanise(rng, part, self.duration_s) for part in STYLES[self.style(seed)](rng, self.duration_s, self.scores)
        ]
        return [part for part in parts if len(part.notes)]

    def _play(self, rng: np.random.Generator, part: Part, samples: int) -> np.ndarray:
        """The part at unit power while it sounds."""
        family, played = part.instrument.family, gestures(rng, part, self.expression)
        track = np.zeros(0)
        banks = [bank for bank in self.banks if bank.can_play(part.instrument, played)]
        if banks and rng.random() < _RECORDED:
            track = self._coloured(rng, sampler.play(rng, pick(rng, banks), part.instrument, played, samples))
        elif self.fonts and not (self.synthesiser and rng.random() < _SYNTHESISED.get(family, 0.25)):
            track = self._sample(rng, part, played, samples)
        if np.abs(track).max(initial=0) < 1e-4:  # also where a font has no sample for these keys
            track = synthesise(rng, part.instrument, played, samples)
        power = track**2
        track = track / np.sqrt(power[power >= 1e-3 * power.max()].mean() + 1e-20)
        extras = noises.playing_noise(rng, family, played, samples) + noises.sympathy(rng, family, track)
        early = round(self.expression * _SPEAKS_S.get(family, 0.012) * SAMPLE_RATE)
        return np.pad((track + self.expression * extras)[early:], (0, early))

    def _sample(self, rng: np.random.Generator, part: Part, played: list[Gesture], samples: int) -> np.ndarray:
        """Through a font. Its notes are all alike, so each gets a timbre and a tuning a little of its own."""
        font, program = pick(rng, self.fonts), pick(rng, part.instrument.programs)
        if part.instrument.family == "drums":
            return soundfont.play(font, program, played, samples, drums=True)
        shifts = np.rint(rng.normal(0, 1.5) + rng.normal(0, rng.uniform(0, 1.5), len(played))).astype(int)
        detuning = rng.normal(0, rng.uniform(0, 0.08), 128)
        played = [
            replace(one, note=one.note._replace(pitch=one.note.pitch + detuning[round(one.note.pitch)]))
            for one in played
        ]
        return self._coloured(rng, soundfont.play(font, program, played, samples, shifts=shifts))

    def _coloured(self, rng: np.random.Generator, track: np.ndarray) -> np.ndarray:
        return noises.filtered(track, noises.resonances(rng, rng.uniform(0, 5.5) * self.expression))


def _merge_unisons(notes: Notes) -> Notes:
    """Two players who start one pitch together sound as one note."""
    rows: list[list[float]] = []
    latest: dict[float, list[float]] = {}
    for row in map(list, notes):
        if (twin := latest.get(row[2])) and row[0] - twin[0] < 0.06:
            twin[1] = max(twin[1], row[1])
        else:
            rows.append(row)
            latest[row[2]] = row
    return Notes(rows)
