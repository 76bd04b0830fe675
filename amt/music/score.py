"""Written music. Every time and length is a `Fraction` of a quarter note, and time 0 is the start of the first bar.

A score says what is written, and leaves open how it looks: ties, rests, brackets, beams, spelling and clefs follow
from it. The chords of a voice are in order, do not overlap and end within the last bar. They may cross beats and
bar lines, and the gaps between them are rests.

Each beat of a voice has one division, on which all its starts and ends lie. A span, which at first is the beat, is

- not divided, or
- divided into halves (a dotted beat into thirds), each of which is a span again, or
- one tuplet: 3, 5 or 7 equal parts (of a dotted beat: 2, 5 or 7), which may be halved further.

So no tuplet crosses a beat or lies inside another. Nothing is shorter than a 128th, or its like in a tuplet.
"""

from dataclasses import dataclass
from fractions import Fraction

from amt.music.signatures import COMMON_TIME, Metre, beats_in_bar

VELOCITIES = {"ppp": 16, "pp": 33, "p": 49, "mp": 64, "mf": 80, "f": 96, "ff": 112, "fff": 126}
"""The MIDI velocity that each dynamic mark stands for."""


@dataclass(frozen=True)
class Bar:
    start: Fraction
    length: Fraction
    """What its metre says. Only the first bar may be shorter: an upbeat, which is the end of a full bar.

    That starts on a beat, or on a quarter of one (a third, if the beat is dotted).
    """
    metre: Metre = COMMON_TIME
    sharps: int = 0
    """In the sounding key's signature, where flats count as negative."""
    minor: bool = False

    @property
    def end(self) -> Fraction:
        return self.start + self.length

    @property
    def full_length(self) -> Fraction:
        return Fraction(4 * self.metre[0], self.metre[1])

    @property
    def beat(self) -> Fraction:
        return beat_length(self.metre)


def beat_length(metre: Metre) -> Fraction:
    """The metre's unit, or three of them in compound time."""
    numerator, denominator = metre
    return Fraction(4 * numerator, denominator * beats_in_bar(numerator))


@dataclass(frozen=True, slots=True)
class Chord:
    """Notes that start and end together on one stem. A single note is a chord too."""

    start: Fraction
    length: Fraction
    pitches: tuple[int, ...]
    """Sounding MIDI pitches, rising and without repeats. In a drum part, General MIDI's keys."""
    graces: tuple[int, ...] = ()
    """The pitches of the grace notes that lead to it, in the order of playing."""
    spread: bool = False
    staccato: bool = False
    trill: bool = False
    """Of its highest note, with the note above."""
    fermata: bool = False

    @property
    def end(self) -> Fraction:
        return self.start + self.length


type Voice = tuple[Chord, ...]


@dataclass(frozen=True)
class Staff:
    voices: tuple[Voice, ...] = ((),)
    """One or two. In a bar where both have chords, the first is the upper. The second is absent from most bars."""


@dataclass(frozen=True)
class TempoMark:
    start: Fraction
    beat: Fraction
    """The note value that is counted."""
    per_minute: int
    words: str = ""
    """Such as `Swing` or `Freely`."""


@dataclass(frozen=True)
class Dynamic:
    start: Fraction
    mark: str
    """From `pp` to `ff`."""


@dataclass(frozen=True)
class PedalMark:
    """A press of the sustaining pedal. Presses do not overlap, and one that starts where the last ends is a change."""

    start: Fraction
    end: Fraction


@dataclass(frozen=True)
class WrittenPart:
    name: str
    instrument: int
    """A General MIDI program from 1, or 0 where it is unknown."""
    staves: tuple[Staff, ...]
    """One, or the right hand's and then the left hand's."""
    is_drums: bool = False
    dynamics: tuple[Dynamic, ...] = ()
    pedals: tuple[PedalMark, ...] = ()
    """These and the dynamics start where a chord of the part starts. A pedal ends where one starts or ends."""


@dataclass(frozen=True)
class Score:
    title: str
    bars: tuple[Bar, ...]
    """At least one."""
    parts: tuple[WrittenPart, ...]
    """At least one, in the performance's order, with the drums last."""
    tempos: tuple[TempoMark, ...] = ()
    """Each at the start of a bar."""
