"""From a performance's notes to each player's staves, with times still in ticks."""

from dataclasses import dataclass
from fractions import Fraction
from itertools import pairwise

import numpy as np

from amt.music.events import SUSTAIN, Hits, Pedals
from amt.music.notes import Notes
from amt.music.performance import DRUM_PART, Part, Performance, named
from amt.music.timbres import TIMBRES, Timbre, timbre_of
from amt.notation.hands import split_hands
from amt.notation.lengths import choose_ends, settle_starts
from amt.notation.ornaments import mark_spread, with_graces, without_trills
from amt.notation.placed import PlacedNote, chords_of
from amt.notation.rhythm import STRUCK, SUSTAINED, written_starts
from amt.notation.timeline import TICKS, Timeline
from amt.notation.voices import Stem, voices_of

_FEET = (35, 36, 44)  # the kicks and the hi-hat's pedal
_WIDEST_GRIP = 14  # semitones
_UNKNOWN = Timbre("", 0, ())

type Voices = tuple[list[Stem], list[Stem]]


@dataclass(frozen=True)
class Player:
    part: Part
    staves: list[Voices]
    notes: Notes
    pedals: Pedals
    is_drums: bool = False

    @property
    def stems(self) -> list[Stem]:
        return [stem for staff in self.staves for voice in staff for stem in voice]


def players_of(performance: Performance, timeline: Timeline, shortest: Fraction) -> list[Player]:
    """Those who play anything, or else one who is silent. Notes without a part go to one for each instrument."""
    notes = performance.notes
    numbers = sorted(np.unique(notes.player).tolist(), key=lambda number: (number <= 0, abs(number)))
    owned = [notes[notes.player == number] for number in numbers]
    parts = [
        performance.parts[number - 1] if number > 0 else Part(instrument=int(own.instrument[0]))
        for number, own in zip(numbers, owned, strict=True)
    ]
    pianos = [index for index, part in enumerate(parts) if _timbre(part).name == "piano"]
    pedals = performance.pedals or Pedals()
    players = []
    for index, (number, part, own) in enumerate(zip(numbers, named(parts), owned, strict=True)):
        timbre = _timbre(part)
        two_hands = pianos == [index] or _needs_two_staves(own, timbre)
        presses = pedals.select((pedals.controller == SUSTAIN) & np.isin(pedals.part, (0, number)))
        players.append(Player(part, _staves(own, timbre, two_hands, timeline, shortest), own, presses))
    if len(pianos) == 2 and all(len(players[index].staves) == 1 for index in pianos):
        players[pianos[0]] = _as_two_hands(players[pianos[0]], players.pop(pianos[1]))
    if performance.drums:
        kit = _drum_voices(performance.drums, timeline, shortest)
        players.append(Player(Part(DRUM_PART), [kit], Notes(), Pedals(), is_drums=True))
    return players or [Player(named([Part()])[0], [([], [])], Notes(), Pedals())]


def _timbre(part: Part) -> Timbre:
    return TIMBRES[timbre_of(np.array(part.instrument))] if part.instrument else _UNKNOWN


def _needs_two_staves(notes: Notes, timbre: Timbre) -> bool:
    """Whether keys that lie far apart are often down together, as in music for an organ or a choir."""
    if timbre.name == "guitar" or (timbre.plays != "chords" and timbre.name != "voice"):
        return False
    middle_s = (notes.onset_s + notes.release_s) / 2
    is_far = np.zeros(len(notes), dtype=bool)
    for back in range(1, 5):
        is_apart = np.abs(notes.pitch[back:] - notes.pitch[:-back]) > _WIDEST_GRIP
        is_far[back:] |= is_apart & (notes.release_s[:-back] > middle_s[back:])
    return bool(is_far.mean() > 0.1)


def _as_two_hands(*players: Player) -> Player:
    """MIDI files often have a track for each hand."""
    right, left = sorted(players, key=lambda player: -player.notes.pitch.mean())
    (part,) = named([Part(instrument=right.part.instrument)])
    return Player(part, right.staves + left.staves, Notes.join([right.notes, left.notes]), left.pedals or right.pedals)


def _staves(notes: Notes, timbre: Timbre, two_hands: bool, timeline: Timeline, shortest: Fraction) -> list[Voices]:
    is_line = timbre.plays != "chords" and not two_hands
    notes, trills = without_trills(notes)
    timing = SUSTAINED if is_line and timbre.name != "bass" else STRUCK
    starts = written_starts(notes, timeline, shortest, two_hands, timing)
    columns = (starts, notes.key.clip(0, 127), notes.onset_s, notes.release_s, notes.offset_s, trills)
    placed = [PlacedNote(*row) for row in zip(*(column.tolist() for column in columns), strict=True)]
    placed = [note for chord in chords_of(placed) for note in with_graces(chord, is_line)]
    if not two_hands:  # a guitar's strings ring on, which a second voice would only make hard to read
        return [_voices(placed, timeline, shortest, may_hold=not is_line and timbre.name != "guitar")]
    chords = chords_of(placed)
    for chord in chords:
        mark_spread(chord)
    return [_voices(hand, timeline, shortest, may_hold=True) for hand in split_hands(chords)]


def _voices(notes: list[PlacedNote], timeline: Timeline, shortest: Fraction, may_hold: bool) -> Voices:
    if not notes:
        return [], []
    notes.sort(key=lambda note: note.start)
    levels = settle_starts(notes, timeline, shortest)
    choose_ends(notes, levels, timeline, may_hold)
    return voices_of(chords_of(notes))


def _drum_voices(hits: Hits, timeline: Timeline, shortest: Fraction) -> Voices:
    """Hands and feet. A hit is written up to the next, or to the end of its beat."""
    notes = Notes.from_columns(hits.time_s, hits.time_s, hits.key)
    rows = zip(written_starts(notes, timeline, shortest).tolist(), notes.key.tolist(), strict=True)
    placed = [PlacedNote(start, key, 0, 0, 0) for start, key in rows]
    voices: Voices = ([], [])
    for voice, by_foot in zip(voices, (False, True), strict=True):
        own = [note for note in placed if (note.pitch in _FEET) == by_foot]
        settle_starts(own, timeline, shortest)
        for chord in chords_of(own):
            voice.append(Stem(chord, chord[0].start, (chord[0].start // TICKS + 1) * TICKS))
        for stem, following in pairwise(voice):
            stem.end = min(stem.end, following.start)
    return voices if voices[0] else (voices[1], [])
