"""How each instrument is written: its place in the score, its name, its clefs and its transposition."""

import re
from collections.abc import Sequence
from statistics import median
from typing import NamedTuple

from amt.music.instruments import NAMES, title_of
from amt.music.score import WrittenPart
from amt.notation.engraving.clefs import Reading
from amt.notation.engraving.sheet import ALTO, BASS, OCTAVE_TREBLE, TENOR, TREBLE, Clef


class Habits(NamedTuple):
    section: str
    short_name: str
    clefs: tuple[Clef, ...] = ()
    """The usual one first. Without any, they follow from the notes."""
    semitones: int = 0
    """By which it sounds higher than it is written."""


_IN_SCORE_ORDER = {
    "voice": Habits("voices", "V."),
    "piccolo": Habits("winds", "Picc.", (TREBLE,), 12),
    "flute": Habits("winds", "Fl.", (TREBLE,)),
    "oboe": Habits("winds", "Ob.", (TREBLE,)),
    "english horn": Habits("winds", "E. hn.", (TREBLE,), -7),
    "clarinet": Habits("winds", "Cl.", (TREBLE,), -2),
    "soprano saxophone": Habits("winds", "S. sax.", (TREBLE,), -2),
    "saxophone": Habits("winds", "Sax.", (TREBLE,), -9),
    "tenor saxophone": Habits("winds", "T. sax.", (TREBLE,), -14),
    "baritone saxophone": Habits("winds", "B. sax.", (TREBLE,), -21),
    "bassoon": Habits("winds", "Bsn.", (BASS, TENOR)),
    "trumpet": Habits("brass", "Tpt.", (TREBLE,), -2),
    "horn": Habits("brass", "Hn.", (TREBLE, BASS), -7),
    "trombone": Habits("brass", "Tbn.", (BASS, TENOR)),
    "tuba": Habits("brass", "Tba.", (BASS,)),
    "timpani": Habits("", "Timp.", (BASS,)),
    "glockenspiel": Habits("", "Glock.", (TREBLE,), 24),
    "xylophone": Habits("", "Xyl.", (TREBLE,), 12),
    "violin": Habits("strings", "Vln.", (TREBLE,)),
    "viola": Habits("strings", "Vla.", (ALTO, TREBLE)),
    "cello": Habits("strings", "Vc.", (BASS, TENOR, TREBLE)),
    "double bass": Habits("strings", "Db.", (BASS, TENOR), -12),
    "banjo": Habits("", "Bjo.", (TREBLE,), -12),
    "guitar": Habits("", "Gtr.", (TREBLE,), -12),
    "": Habits("", ""),
    "celesta": Habits("", "Cel.", (), 12),
    "harp": Habits("", "Hp."),
    "piano": Habits("", "Pno."),
    "bass": Habits("", "Bass", (BASS,), -12),
    "drums": Habits("", "Dr."),
}
_ENSEMBLE = ("winds", "brass", "strings")
_MOST_IN_A_CHAMBER_GROUP = 5
_MIDDLE_C = 60
_SUNG_FROM = {TREBLE: 62, OCTAVE_TREBLE: 54, BASS: 0}
"""The lowest middle pitch of a singer who is given each clef."""
_NAMES_OF_PITCH = {10: "B♭", 3: "E♭", 5: "F"}
_NUMBERED = re.compile(r"(.*?)( (?:\d{1,3}|I{1,3}|IV))?", re.DOTALL)
_PITCHED = re.compile(r" in [A-H](?:b|♭|.flat)?(?!\w)")


def _kind(part: WrittenPart) -> str:
    names = ["drums"] if part.is_drums else [title_of(part.instrument).lower(), NAMES[part.instrument]]
    return next((name for name in names if name in _IN_SCORE_ORDER), "")


def habits_of(part: WrittenPart) -> Habits:
    return _IN_SCORE_ORDER[_kind(part)]


def in_score_order(parts: Sequence[WrittenPart]) -> list[tuple[WrittenPart, str]]:
    """Each with its section. A small group of mixed instruments is one section, with the highest instrument on top."""
    ranks = {kind: rank for rank, kind in enumerate(_IN_SCORE_ORDER)}
    ordered = sorted(parts, key=lambda part: ranks[_kind(part)])
    sections = [habits_of(part).section for part in ordered]
    places = [place for place, section in enumerate(sections) if section in _ENSEMBLE]
    if len(places) <= _MOST_IN_A_CHAMBER_GROUP and len({sections[place] for place in places}) > 1:
        group = [ordered[place] for place in places]
        heights = {kind: _middle_pitch([one for one in group if _kind(one) == kind]) for kind in map(_kind, group)}
        for place, part in zip(places, sorted(group, key=lambda part: -heights[_kind(part)]), strict=True):
            ordered[place] = part
            sections[place] = "ensemble"
    return list(zip(ordered, sections, strict=True))


def names_of(part: WrittenPart) -> tuple[str, str]:
    """In full, with the pitch of a transposing instrument, and short for the later systems."""
    habits = habits_of(part)
    pitch = _NAMES_OF_PITCH.get(habits.semitones % 12)
    name = _PITCHED.sub("", part.name) if pitch else part.name
    numbered = _NUMBERED.fullmatch(name)
    assert numbered
    stem, number = numbered.groups("")
    if habits.short_name and stem.lower() in (_kind(part), title_of(part.instrument).lower()):
        stem = habits.short_name
    elif len(stem) > 7:
        stem = stem[:5].rstrip() + "."
    return f"{name} in {pitch}" if pitch else name, stem + number


def readings_of(part: WrittenPart, staff: int) -> dict[Reading, float]:
    """The ways in which its player is used to reading a staff, the usual one first, and what each costs for a chord."""
    habits = habits_of(part)
    if habits.clefs and len(part.staves) == 1:
        return {Reading(clef): 0.3 * rank for rank, clef in enumerate(habits.clefs)}
    if habits.section == "voices" and len(part.staves) == 1:
        clef = next(clef for clef, lowest in _SUNG_FROM.items() if _middle_pitch([part]) >= lowest)
        return {Reading(clef): 0.0}
    is_low = staff > 0 if len(part.staves) > 1 else _middle_pitch([part]) < _MIDDLE_C
    usual, other = (BASS, TREBLE) if is_low else (TREBLE, BASS)
    return {Reading(usual): 0.0, Reading(other): 0.3, Reading(TREBLE, 1): 2.0, Reading(BASS, -1): 5.0}


def _middle_pitch(parts: Sequence[WrittenPart]) -> float:
    voices = [voice for part in parts for staff in part.staves for voice in staff.voices]
    return median([pitch for voice in voices for chord in voice for pitch in chord.pitches] or [60])
