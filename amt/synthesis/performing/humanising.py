"""A player's loose timing and dynamics, within what the instrument can do."""

from dataclasses import dataclass

import numpy as np

from amt.music.events import Pedals
from amt.music.notes import Notes
from amt.synthesis.chance import Rng, pick
from amt.synthesis.composing.composition import WrittenPart
from amt.synthesis.instruments import Instrument

_LEAD_IN_S = 0.1
_USUAL_VELOCITY = 78
_FASTEST_REPEAT_S = 0.07
_FASTEST_FLAM_S = 0.035
_SHORTEST_LABEL_S = 0.03


@dataclass(frozen=True)
class Clock:
    """When a player reaches each written time. Warping the clock, and not each note, keeps legato notes joined."""

    knots_s: np.ndarray
    lag_s: np.ndarray

    @classmethod
    def draw(cls, rng: Rng, instrument: Instrument, duration_s: float) -> Clock:
        knots_s = np.arange(-1, duration_s + 2, 0.3)
        looseness_s = 0.008 if instrument.struck else rng.uniform(0.005, 0.035)
        return cls(knots_s, rng.normal(0, looseness_s, len(knots_s)).clip(-0.08, 0.08))

    @classmethod
    def mean(cls, clocks: list[Clock]) -> Clock:
        """An ensemble's, which its beats fall on."""
        return cls(clocks[0].knots_s, np.mean([clock.lag_s for clock in clocks], axis=0))

    def __call__(self, written_s: np.ndarray) -> np.ndarray:
        return written_s + np.interp(written_s, self.knots_s, self.lag_s) + _LEAD_IN_S


@dataclass(frozen=True)
class PlayedPart:
    written: WrittenPart
    clock: Clock
    notes: Notes
    pedals: Pedals


def humanise(rng: Rng, part: WrittenPart, pedals: Pedals, duration_s: float) -> PlayedPart:
    """The part as it is played under this pedalling, up to the end of the clip."""
    instrument = part.instrument
    written = part.notes.sustained(pedals.down_s, pedals.up_s)
    written = written[instrument.reaches(written.pitch) & (written.onset_s >= 0)]
    count = len(written)

    clock = Clock.draw(rng, instrument, duration_s)
    onset_s = clock(written.onset_s)
    offset_s = clock(written.offset_s)
    if not part.melodic:  # the notes of a chord do not quite fall together
        onset_s += rng.normal(0, rng.uniform(0, 0.012), count)

    phrases_s = clock.knots_s[::8]
    swell = np.interp(onset_s, phrases_s, rng.normal(0, 9, len(phrases_s)))
    touch = _touch(rng, instrument, written)
    if instrument.family == "voice":  # room for a voiceless consonant
        consonant_s = np.minimum(rng.uniform(0.03, pick(rng, (0.1, 0.14, 0.26)), count), 0.4 * written.duration_s)
        offset_s -= consonant_s * (rng.random(count) < pick(rng, (0, 0.2, 0.4, 0.6)))
    level = rng.uniform(-22, 18)
    unevenness = rng.normal(0, rng.uniform(4, 17 if instrument.struck else 11), count)
    velocity = (touch + level + swell + unevenness).clip(22, 124).round()

    shortest_s = 0.06 if instrument.struck else 0.08
    longest_s = instrument.ring_s * 2 ** ((60 - written.pitch) / 24)
    offset_s = onset_s + (offset_s - onset_s).clip(shortest_s, longest_s)
    release_s = clock(written.release_s).clip(onset_s + shortest_s, offset_s)
    notes = Notes.from_columns(onset_s, offset_s, written.pitch, velocity, release_s=release_s)

    notes = _with_time_to_repeat(rng, instrument, notes).clip(duration_s)
    return PlayedPart(part, clock, notes[notes.duration_s > _SHORTEST_LABEL_S], _pedals_on(clock, pedals, duration_s))


def _touch(rng: Rng, instrument: Instrument, notes: Notes) -> np.ndarray:
    """The written velocities, with quick notes lighter."""
    velocity = np.where(notes.velocity > 0, notes.velocity, _USUAL_VELOCITY)
    velocity = velocity - 12 * (notes.duration_s < 0.13) * rng.random()
    if instrument.struck:
        weakening = rng.uniform(15, 35, len(notes))
        barely_caught = rng.random(len(notes)) < pick(rng, (0, 0.05, 0.15))
        velocity -= weakening * barely_caught
    return velocity


def _with_time_to_repeat(rng: Rng, instrument: Instrument, notes: Notes) -> Notes:
    """One player sounds a key once at a time, and lets it go a little before playing it again."""
    fastest_s = _FASTEST_FLAM_S if instrument.family == "drums" else _FASTEST_REPEAT_S
    notes = notes[notes.next_onset_s() - notes.onset_s > fastest_s]
    gap_s = rng.uniform(0, 0.015 if instrument.struck else 0.06, len(notes))
    latest_s = np.maximum(notes.next_onset_s() - gap_s, notes.onset_s + 0.06)
    return notes.replace(offset_s=np.minimum(notes.offset_s, latest_s), release_s=np.minimum(notes.release_s, latest_s))


def _pedals_on(clock: Clock, pedals: Pedals, duration_s: float) -> Pedals:
    down_s = clock(pedals.down_s).clip(0, duration_s)
    up_s = clock(pedals.up_s).clip(0, duration_s)
    return Pedals.from_columns(down_s, up_s).select(up_s > down_s)
