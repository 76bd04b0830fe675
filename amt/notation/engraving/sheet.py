"""A score as it is printed. Times are whole ticks from the start of the first bar.

A step is a place on the staff, counted in letters from C0: middle C is 28. Pitches are as the player reads them, but
an octave line or an octave clef does not change them.
"""

from dataclasses import dataclass, field
from fractions import Fraction
from typing import NamedTuple

from amt.music.score import Bar, Chord, Dynamic, PedalMark, TempoMark

QUARTER = 128 * 3 * 5 * 7
"""In ticks, which makes every value of every tuplet whole."""
EIGHTH = QUARTER // 2
LETTERS = "CDEFGAB"


def ticks(quarters: Fraction) -> int:
    return quarters.numerator * QUARTER // quarters.denominator


class Measure(NamedTuple):
    """A bar with its number, and its times in ticks."""

    bar: Bar
    number: int
    start: int
    end: int
    beats: int
    beat: int

    @property
    def origin(self) -> int:
        """Where its first beat is, which for an upbeat lies before the start."""
        return self.end - self.beats * self.beat


class Tuplet(NamedTuple):
    """`actual` notes in the time of `normal`."""

    start: int
    """In its bar."""
    end: int
    actual: int
    normal: int

    @property
    def unit(self) -> int:
        """The value in which those notes are written."""
        return (self.end - self.start) // self.normal


class Value(NamedTuple):
    """The place and the look of one note or rest."""

    start: int
    """In its bar."""
    end: int
    plain: int
    """The written value without its dot, or 0 for a whole bar's rest."""
    dotted: bool = False
    tuplet: Tuplet | None = None


class Clef(NamedTuple):
    sign: str
    line: int
    lowest_step: int
    """Of the five lines."""
    octaves: int = 0


TREBLE = Clef("G", 2, 30)
OCTAVE_TREBLE = Clef("G", 2, 23, -1)
ALTO = Clef("C", 3, 24)
TENOR = Clef("C", 4, 22)
BASS = Clef("F", 4, 18)
PERCUSSION = Clef("percussion", 0, 30)


@dataclass(slots=True, eq=False)
class Head:
    """Tied notes share one."""

    key: int
    """The sounding MIDI pitch, or a drum's key."""
    step: int = 0
    alter: int = 0
    has_accidental: bool = False
    """Where it is struck."""
    shape: str = ""


@dataclass(slots=True, eq=False)
class Symbol:
    """What stands on one stem, or a rest."""

    start: int
    end: int
    value: Value
    chord: Chord | None = None
    heads: tuple[Head, ...] = ()
    graces: tuple[Head, ...] = ()
    tied_back: bool = False
    tied_on: bool = False
    stem: str = ""
    """`up` or `down`, where it tells the voice."""
    beams: tuple[str, ...] = ()
    """What each beam does here, in MusicXML's words."""
    is_hidden: bool = False
    has_bracket: bool = False
    """Of the tuplet that it starts."""


type StaffBar = list[list[Symbol]]
"""The symbols of each voice. A voice fills the bar, or else is empty."""


class OctaveLine(NamedTuple):
    start: int
    end: int
    octaves: int
    """By which the notes under it sound higher than they are drawn."""


@dataclass
class SheetStaff:
    bars: list[StaffBar]
    clefs: dict[int, Clef] = field(default_factory=dict)
    """By the time from which each holds."""
    octave_lines: list[OctaveLine] = field(default_factory=list)


class Interval(NamedTuple):
    steps: int
    semitones: int


@dataclass
class SheetPart:
    name: str
    short_name: str
    instrument: int
    section: str
    """Neighbours in one section share a bracket, unless it is empty."""
    staves: list[SheetStaff]
    sharps: list[int]
    """Each bar's written key signature."""
    transposition: Interval
    """From what is written to what sounds."""
    is_sung: bool
    drum_keys: tuple[int, ...] | None
    """Those that are played, or None in a pitched part."""
    dynamics: tuple[Dynamic, ...]
    pedals: tuple[PedalMark, ...]


@dataclass
class Sheet:
    title: str
    measures: list[Measure]
    parts: list[SheetPart]
    """From the top of the page."""
    tempos: tuple[TempoMark, ...]
