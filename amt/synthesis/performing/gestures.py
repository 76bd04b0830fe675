"""A gesture is one attack: a note, or several slurred together, with its curves of pitch and loudness."""

from dataclasses import dataclass
from itertools import pairwise

import numpy as np

from amt.music.notes import Note, Notes
from amt.synthesis.chance import Rng, log_uniform, pick, wander
from amt.synthesis.instruments import Instrument

CONTROL_RATE = 250
"""The points a second of a gesture's curves."""

_RELEASE_S = 0.035


@dataclass(frozen=True)
class Gesture:
    note: Note
    """The first note's onset, pitch and velocity, and when the last one is let go."""
    bend: np.ndarray | None = None
    """In semitones from `note.pitch`. A plain note has none."""
    gain: np.ndarray | None = None
    syllables: tuple[int, ...] = ()
    """The points at which a singer, without a break, starts another syllable."""
    slurred: tuple[Note, ...] = ()
    """The labelled notes that `bend` passes through."""


@dataclass(frozen=True)
class _Manner:
    vibrato: float
    """Its depth, in semitones."""
    drift: float
    """How far the intonation strays, in semitones."""
    glide_s: float
    """The longest way from one slurred note to the next."""
    slur_share: float
    tremolo_db: float = 6.0
    """By how much the level swings with each semitone of vibrato."""
    vibrato_hz: float = 0.0
    taper_db: float = 0.0
    """By how much a note dies away while it is held."""
    unrest: float = 1.0
    """It scales the quick changes of pitch. A player who is out of tune may yet be steady."""


# The most that is done on each instrument, or else in its family.
_MANNERS = {
    "voice": _Manner(vibrato=1.3, drift=0.3, glide_s=0.2, slur_share=0.8, tremolo_db=2.5),
    "bowed": _Manner(vibrato=0.45, drift=0.11, glide_s=0.09, slur_share=0.45, tremolo_db=2),
    "flute": _Manner(vibrato=0.24, drift=0.11, glide_s=0.015, slur_share=0.5, tremolo_db=16),
    "reed": _Manner(vibrato=0.2, drift=0.08, glide_s=0.015, slur_share=0.5, tremolo_db=8),
    "bassoon": _Manner(vibrato=0.1, drift=0.08, glide_s=0.015, slur_share=0.45, tremolo_db=15),
    "clarinet": _Manner(vibrato=0.02, drift=0.06, glide_s=0.015, slur_share=0.55),
    "brass": _Manner(vibrato=0.03, drift=0.1, glide_s=0.04, slur_share=0.35),
    "trumpet": _Manner(vibrato=0.12, drift=0.09, glide_s=0.03, slur_share=0.35),
    "trombone": _Manner(vibrato=0.06, drift=0.13, glide_s=0.09, slur_share=0.3),
    "guitar": _Manner(vibrato=0.2, drift=0.02, glide_s=0.05, slur_share=0.15),
}
_VIBRATO_RARITY = {"bowed": 0.7, "flute": 0.7, "voice": 2.8}
"""The power to which a player's share of the deepest vibrato is raised."""


def plain_gestures(instrument: Instrument, notes: Notes) -> list[Gesture]:
    return [Gesture(_released(note, instrument.family)) for note in notes]


def gestures(rng: Rng, instrument: Instrument, notes: Notes, melodic: bool, expression: float) -> list[Gesture]:
    """`expression` scales vibrato, drift, glides and slurs, from none at 0 to a soloist's at 1."""
    family = instrument.family
    if family not in _MANNERS or not expression or (instrument.struck and not melodic):
        return plain_gestures(instrument, notes)
    most = _MANNERS.get(instrument.name, _MANNERS[family])
    manner = _Manner(
        vibrato=expression * most.vibrato * rng.random() ** _VIBRATO_RARITY.get(family, 1.3),
        drift=expression * most.drift * rng.uniform(0.3, 1),
        glide_s=expression * most.glide_s,
        slur_share=expression * most.slur_share * rng.uniform(0, 1.6),
        tremolo_db=most.tremolo_db * rng.uniform(0.5, 1.3),
        vibrato_hz=rng.uniform(4.5, 7),
        taper_db=expression * pick(rng, (0, 0, 4, 8, 12)),
        unrest=log_uniform(rng, 0.2, 1.4) if family == "voice" else 1.0,
    )
    slurs = _slurs(rng, notes, family, manner.slur_share)
    return [_Curves(rng, slur, family, manner).gesture() for slur in slurs]


def _released(note: Note, family: str) -> Note:
    """A piano note is labelled until its damper falls, but others until they are silent, so those are let go sooner."""
    early_s = 0.0 if family == "piano" else min(_RELEASE_S, (note.offset_s - note.onset_s) / 4)
    return note._replace(offset_s=note.offset_s - early_s)


def _slurs(rng: Rng, notes: Notes, family: str, share: float) -> list[list[Note]]:
    """The notes, in groups that each have one attack."""
    slurs: list[list[Note]] = []
    for note in notes:
        joinable = (slur for slur in slurs[-3:] if _can_join(slur, note, family))
        if rng.random() < share and (slur := next(joinable, None)):
            slur.append(note)
        else:
            slurs.append([note])
    return slurs


def _can_join(slur: list[Note], note: Note, family: str) -> bool:
    repeated = note.pitch == slur[-1].pitch
    if repeated and family != "voice":
        return False
    near = abs(note.pitch - slur[0].pitch) <= 3 if family == "guitar" else abs(note.pitch - slur[-1].pitch) <= 9
    fresh = note.onset_s - slur[0].onset_s < (0.5 if family == "guitar" else 4)
    legato = abs(note.onset_s - slur[-1].offset_s) < (0.06 if repeated else 0.025)
    return near and fresh and legato


class _Curves:
    """Builds one slur's `bend` and `gain_db`, by adding one habit of playing after another."""

    def __init__(self, rng: Rng, slur: list[Note], family: str, manner: _Manner) -> None:
        self.rng = rng
        self.slur = slur
        self.family = family
        self.manner = manner
        self.note = _released(slur[0]._replace(offset_s=slur[-1].offset_s), family)
        self.points = round((self.note.offset_s - self.note.onset_s) * CONTROL_RATE) + 1
        self.age_s = np.arange(self.points) / CONTROL_RATE
        self.remaining_s = self.note.offset_s - self.note.onset_s - self.age_s
        self.bend = np.zeros(self.points)
        self.gain_db = np.zeros(self.points)
        self.syllables: list[int] = []

    def gesture(self) -> Gesture:
        self._add_intonation()
        self._add_swell()
        for before, note in pairwise(self.slur):
            self._add_move(before, note)
        self._add_vibrato()
        if self.family == "guitar":  # a plucked string's loudness is out of the player's hands
            return Gesture(self.note, self.bend, slurred=tuple(self.slur))
        self._add_easing()
        return Gesture(self.note, self.bend, 10 ** (self.gain_db / 20), tuple(self.syllables), tuple(self.slur))

    def _add_intonation(self) -> None:
        rng = self.rng
        drift = self.manner.drift
        unrest = self.manner.unrest
        self.bend += drift * (
            0.7 * rng.normal() + unrest**0.5 * 0.7 * self._wander(60) + unrest * 0.3 * self._wander(7)
        )
        sung = self.family == "voice"
        if rng.random() < (0.8 if sung else 0.5):  # arriving from below, as a rule
            first_s = self.slur[0].offset_s - self.note.onset_s
            slowest_s = min(max(0.2 * first_s, 0.02), 0.1 if sung else 0.06)
            arrival_s = slowest_s * log_uniform(rng, 0.4 if sung else 0.25, 1)
            self.bend += 6 * drift * rng.normal(-0.9 if sung else -0.7, 0.8) * np.exp(-self.age_s / arrival_s)
        if sung:  # the words pull at the pitch
            self.bend += 0.5 * unrest * drift * self._wander(20)
        if sung and rng.random() < 0.5:  # falling off at the end
            self.bend -= rng.uniform(-2, 11) * drift * np.exp(-self.remaining_s / log_uniform(rng, 0.02, 0.06))

    def _add_swell(self) -> None:
        self.gain_db += self.rng.uniform(0.5, 3) * self._wander(130)
        self.gain_db += self.rng.normal(-1, 2.5) * self.age_s / max(self.age_s[-1], 0.6)
        last_s = self.note.offset_s - self.slur[-1].onset_s
        through_last = (1 - self.remaining_s / last_s).clip(0, 1)
        self.gain_db -= self.manner.taper_db * self.rng.random() * through_last**2

    def _add_move(self, before: Note, note: Note) -> None:
        rng = self.rng
        start_s = note.onset_s - self.note.onset_s
        since_s = self.age_s - start_s
        interval = note.pitch - before.pitch
        glide_s = 0.004 + self.manner.glide_s * log_uniform(rng, 0.25 if self.family == "voice" else 0.1, 1)
        self.bend += (interval + self.manner.drift * rng.normal(0, 0.4)) * (0.5 + 0.5 * np.tanh(4 * since_s / glide_s))
        if self.family == "voice":  # a singer overshoots a leap
            self.bend += rng.uniform(0, 0.2) * min(max(interval, -4), 4) * _bump(since_s - 0.09, 0.045)
        if self.family == "voice" and (interval == 0 or rng.random() < 0.6):  # a voiced consonant
            closed = _bump(since_s + rng.uniform(0.01, 0.04), rng.uniform(0.02, 0.05))
            self.gain_db -= rng.uniform(3, 18) * closed
            self.bend -= rng.exponential(3.5 * self.manner.drift) * _bump(since_s, rng.uniform(0.03, 0.07))
            self.syllables.append(round(start_s * CONTROL_RATE))
        else:
            self.gain_db -= pick(rng, (0, 2, 5, 10)) * _bump(since_s, 0.025)

    def _add_vibrato(self) -> None:
        """It grows anew on each note."""
        rng = self.rng
        rate_hz = self.manner.vibrato_hz * (1 + 0.07 * self._wander(80))
        cycle = np.sin(2 * np.pi * np.cumsum(rate_hz) / CONTROL_RATE + rng.uniform(0, 7))
        starts_s = np.array([note.onset_s - self.note.onset_s for note in self.slur])
        note_age_s = self.age_s - starts_s[starts_s.searchsorted(self.age_s, side="right") - 1]
        cycle *= rng.uniform(0.5, 1) * np.minimum(note_age_s / rng.uniform(0.05, 0.5), 1)
        self.bend += self.manner.vibrato * cycle
        self.gain_db += self.manner.tremolo_db * self.manner.vibrato * cycle

    def _add_easing(self) -> None:
        """Players ease into and out of notes; a sample alone starts and stops at full strength."""
        rng = self.rng
        slowest_s = 0.25 if self.family == "voice" else 0.12
        self.gain_db -= pick(rng, (0, 0, 6, 12)) * np.exp(-self.age_s / log_uniform(rng, 0.02, slowest_s))
        self.gain_db -= pick(rng, (0, 4, 8, 14)) * np.exp(-self.remaining_s / log_uniform(rng, 0.02, slowest_s))

    def _wander(self, period: float) -> np.ndarray:
        return wander(self.rng, self.points, period)


def _bump(time_s: np.ndarray, width_s: float) -> np.ndarray:
    return np.exp(-((time_s / width_s) ** 2))
