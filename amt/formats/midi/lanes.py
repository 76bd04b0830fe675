"""Spreading one part over as many channels as it needs. We call each a lane, and most parts have one.

A channel has one program, one pitch wheel and one set of pedals, and cannot tell two notes of one key apart. So a note
takes a further lane where it overlaps a note of its key, of another instrument or tuned otherwise, or where the pedals
would not let it end when it did.

Every time here is a whole tick, though the tables' columns are named for seconds.
"""

from dataclasses import dataclass, field

import numpy as np

from amt.formats.midi.sound import pedalled
from amt.music.events import Bends, Pedals
from amt.music.notes import Notes

_LEAST_CENTS_IN_CHORDS = 15
_ROUNDING_TICKS = 1


@dataclass(frozen=True)
class Lane:
    notes: Notes
    pedals: Pedals
    bends: Bends

    def of_part(self, part: int) -> Lane:
        return Lane(self.notes.select(self.notes.part == part), self.pedals, self.bends)


@dataclass
class _Occupancy:
    """What a lane is playing, while notes are dealt out in order of onset."""

    voice: tuple[int, float] = (0, 0.0)
    """Instrument and cents."""
    silent_from: float = 0.0
    keys_free_from: dict[int, float] = field(default_factory=dict)

    def has_room(self, onset: float, key: int, voice: tuple[int, float]) -> bool:
        return onset >= self.silent_from or (voice == self.voice and onset >= self.keys_free_from.get(key, 0.0))


def lanes_of(notes: Notes, pedals: Pedals, bends: Bends) -> list[Lane]:
    """A part's own bends are the course of its pitch. Where it has none, each note is bent by its cents."""
    cents = np.zeros(len(notes)) if bends else _cents_to_play(notes)
    notes = notes.replace(pitch=notes.key, cents=cents)
    # Where a key is struck again while it is down, the pedals act on the second note, so the first one gives way.
    next_onset = notes.replace(cents=0.0).next_onset_s()
    gives_way = (notes.release_s > next_onset) & (notes.release_s == notes.offset_s) & bool(pedals)
    lanes = []
    misfits = [notes.select(gives_way)]
    for dealt in _deal(notes.select(~gives_way)):
        fitting, others = _under_pedals(dealt, pedals)
        lanes.append(Lane(fitting, pedals, bends or _note_bends(fitting)))
        misfits.append(others)
    held_by_hand = Notes.join(misfits)
    for dealt in _deal(held_by_hand.replace(release_s=held_by_hand.offset_s)):
        lanes.append(Lane(dealt, Pedals(), bends or _note_bends(dealt)))
    return [lane for lane in lanes if lane.notes]


def keys_of(notes: Notes) -> np.ndarray:
    """In a lane, `pitch` is the key, and `cents` is the bend that the note needs."""
    return notes.pitch.astype(int)


def _cents_to_play(notes: Notes) -> np.ndarray:
    """A single line is played to the cent. In chords, a few cents are not worth a channel."""
    cents = np.rint(notes.cents)
    is_single_line = (notes.onset_s[1:] >= notes.offset_s[:-1]).all()
    return cents if is_single_line else np.where(np.abs(cents) < _LEAST_CENTS_IN_CHORDS, 0.0, cents)


def _deal(notes: Notes) -> list[Notes]:
    """Each note goes to the first lane that has room for it."""
    lanes: list[_Occupancy] = []
    chosen = np.empty(len(notes), dtype=int)
    voices = zip(notes.instrument.tolist(), notes.cents.tolist(), strict=True)
    rows = zip(notes.onset_s.tolist(), notes.offset_s.tolist(), keys_of(notes).tolist(), voices, strict=True)
    for index, (onset, offset, key, voice) in enumerate(rows):
        number = 0
        while number < len(lanes) and not lanes[number].has_room(onset, key, voice):
            number += 1
        if number == len(lanes):
            lanes.append(_Occupancy())
        lane = lanes[number]
        lane.voice = voice
        lane.silent_from = max(lane.silent_from, offset)
        lane.keys_free_from[key] = offset
        chosen[index] = number
    return [notes.select(chosen == number) for number in range(len(lanes))]


def _under_pedals(notes: Notes, pedals: Pedals) -> tuple[Notes, Notes]:
    """The notes that end when they should on a channel with these pedals, and the others.

    A note that the pedals would not hold for long enough is held by its key.
    """
    notes = notes.replace(release_s=np.where(_end_wrongly(notes, pedals), notes.offset_s, notes.release_s))
    fits = np.ones(len(notes), dtype=bool)
    while (wrong := _end_wrongly(notes.select(fits), pedals)).any():  # one that leaves no longer ends the one before
        fits[np.flatnonzero(fits)[wrong]] = False
    return notes.select(fits), notes.select(~fits)


def _end_wrongly(notes: Notes, pedals: Pedals) -> np.ndarray:
    return np.abs(pedalled(notes.replace(cents=0.0), pedals).offset_s - notes.offset_s) > _ROUNDING_TICKS


def _note_bends(notes: Notes) -> Bends:
    """The wheel moves at the onset of each note that needs it elsewhere."""
    moves = np.diff(notes.cents, prepend=0.0) != 0
    return Bends.from_columns(notes.onset_s[moves], notes.cents[moves] / 100)
