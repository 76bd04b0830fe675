"""What one `<part>` says, bar by bar. Positions and lengths are in quarter notes."""

import math
from dataclasses import dataclass, field
from typing import NamedTuple
from xml.etree.ElementTree import Element

from amt.errors import AmtError
from amt.music.score import VELOCITIES

_STEPS = {"C": 0, "D": 2, "E": 4, "F": 5, "G": 7, "A": 9, "B": 11}
_FORTE = 90  # the velocity of which MusicXML's dynamics are percentages
_QUARTERS = {"whole": 4.0, "half": 2.0, "quarter": 1.0, "eighth": 0.5, "16th": 0.25}
_GRACE_QUARTERS = 0.125
_LARGEST_NUMBER = 1e9


class Head(NamedTuple):
    """One note head. Tied heads make one note."""

    bar: int
    position: float
    """In its bar. A grace note may lie before it."""
    length: float
    pitch: float
    """As it sounds; or a drum's General MIDI key."""
    is_drum: bool
    velocity: float
    """Its own, where it has one apart from the dynamics, or else 0."""
    staccato: bool
    tied_back: bool
    tied_on: bool


class Mark(NamedTuple):
    bar: int
    position: float
    value: float


@dataclass
class PartReader:
    drum_keys: dict[str, int]
    """By the id of each unpitched instrument."""
    heads: list[Head] = field(default_factory=list)
    bar_lengths: list[float] = field(default_factory=list)
    tempos: list[Mark] = field(default_factory=list)
    velocities: list[Mark] = field(default_factory=list)
    pedals: list[Mark] = field(default_factory=list)
    """1 where the sustain pedal goes down, and 0 where it rises."""
    metres: dict[int, tuple[int, int]] = field(default_factory=dict)
    """By the bar in which each begins."""
    keys: dict[int, tuple[int, bool]] = field(default_factory=dict)
    """The sharps as they sound, and whether the key is minor."""

    _divisions: float = 1.0
    _transposition: int = 0
    _position: float = 0.0
    _onset: float = 0.0
    _graces: list[list[Head]] = field(default_factory=list)

    def read_bar(self, measure: Element) -> None:
        self._position = 0.0
        length = 0.0
        for item in measure:
            match item.tag:
                case "note":
                    self._note(item)
                case "backup":
                    self._place_graces()
                    self._position = max(self._position - self._duration(item), 0.0)
                case "forward":
                    self._position += self._duration(item)
                case "attributes":
                    self._attributes(item)
                case "direction" | "sound":
                    self._direction(item)
            length = max(length, self._position)
        self._place_graces()
        self.bar_lengths.append(length)

    @property
    def _bar(self) -> int:
        return len(self.bar_lengths)

    def _duration(self, item: Element) -> float:
        return number(item.findtext("duration", "0"), "a duration", lowest=0) / self._divisions

    def _note(self, note: Element) -> None:
        in_chord = note.find("chord") is not None
        if note.find("grace") is not None:
            if not (in_chord and self._graces):
                self._graces.append([])
            self._graces[-1] += self._heads_of(note, _GRACE_QUARTERS)
            return
        length = self._duration(note)
        if not in_chord:
            self._place_graces()
            self._onset = self._position
            self._position += length
        self.heads += self._heads_of(note, length)

    def _place_graces(self) -> None:
        """They come just before the present position, so that their main note keeps its place."""
        for back, chord in enumerate(reversed(self._graces), start=1):
            self.heads += [head._replace(position=self._position - back * _GRACE_QUARTERS) for head in chord]
        self._graces.clear()

    def _heads_of(self, note: Element, length: float) -> list[Head]:
        """None for a rest or a cue."""
        is_drum = note.find("unpitched") is not None
        pitch = self._drum_key(note) if is_drum else self._pitch(note)
        if pitch is None or not length or note.find("cue") is not None:
            return []
        ties = [tie.get("type") for tie in (*note.iter("tie"), *note.iter("tied"))]
        staccato = next(note.iter("staccato"), None) is not None
        velocity = _velocity(note.get("dynamics"))
        return [
            Head(self._bar, self._onset, length, pitch, is_drum, velocity, staccato, "stop" in ties, "start" in ties)
        ]

    def _pitch(self, note: Element) -> float | None:
        written = note.find("pitch")
        if written is None:
            return None
        step = written.findtext("step", "").strip()
        if step not in _STEPS:
            raise AmtError(f"a note's step must be one of A to G, not {step!r:.20}")
        octave = number(written.findtext("octave", ""), "an octave", 0, 9)
        alter = number(written.findtext("alter", "0"), "an alteration", -12, 12)
        return 12 * (octave + 1) + _STEPS[step] + alter + self._transposition

    def _drum_key(self, note: Element) -> int | None:
        instrument = note.find("instrument")
        if instrument is None:
            return next(iter(self.drum_keys.values()), None)
        return self.drum_keys.get(instrument.get("id", ""))

    def _attributes(self, attributes: Element) -> None:
        if divisions := attributes.findtext("divisions"):
            self._divisions = number(divisions, "the divisions of a quarter", lowest=1e-3)
        if (transpose := attributes.find("transpose")) is not None:
            semitones = number(transpose.findtext("chromatic", "0"), "a transposition", -60, 60)
            octaves = number(transpose.findtext("octave-change", "0"), "a change of octave", -5, 5)
            self._transposition = round(semitones + 12 * octaves)
        if beats := attributes.findtext("time/beats"):
            numerator = sum(number(group, "a metre", 1, 255) for group in beats.split("+"))
            denominator = number(attributes.findtext("time/beat-type", ""), "a metre's unit", 1, 256)
            self.metres[self._bar] = (round(numerator), round(denominator))
        if fifths := attributes.findtext("key/fifths"):
            sharps = round(number(fifths, "a key signature"))
            if self._transposition % 12 or abs(sharps) > 7:
                sharps = (sharps + 7 * self._transposition + 5) % 12 - 5
            self.keys[self._bar] = (sharps, attributes.findtext("key/mode") == "minor")

    def _direction(self, direction: Element) -> None:
        """What a `<sound>` says goes before what is printed."""
        played = next((sound.attrib for sound in direction.iter("sound")), {})
        tempo = number(played["tempo"], "a tempo", lowest=0) if "tempo" in played else _metronome_mark(direction)
        if tempo:
            self._mark(self.tempos, tempo)
        printed = [VELOCITIES.get(sign.tag, 0) for dynamics in direction.iter("dynamics") for sign in dynamics]
        is_accent = printed == [0]  # such as sf, which does not last
        velocity = _velocity(played.get("dynamics")) or max(printed, default=0)
        if velocity and not is_accent:
            self._mark(self.velocities, velocity)
        for pedal in direction.iter("pedal"):
            if pedal.get("type") in ("stop", "change"):
                self._mark(self.pedals, 0)
            if pedal.get("type") in ("start", "change"):
                self._mark(self.pedals, 1)

    def _mark(self, marks: list[Mark], value: float) -> None:
        marks.append(Mark(self._bar, self._position, value))


def number(text: str, what: str, lowest: float = -_LARGEST_NUMBER, highest: float = _LARGEST_NUMBER) -> float:
    try:
        value = float(text)
    except ValueError:
        value = math.nan
    if not lowest <= value <= highest:
        raise AmtError(f"{what} cannot be {text.strip()!r:.20}")
    return value


def _velocity(percentage: str | None) -> float:
    return min(max(round(number(percentage, "a dynamic level") * _FORTE / 100), 1), 127) if percentage else 0


def _metronome_mark(direction: Element) -> float:
    """In quarters a minute, or 0 where there is none that is a plain number."""
    for mark in direction.iter("metronome"):
        per_minute = mark.findtext("per-minute", "").strip()
        if per_minute.isdecimal():
            dotted = 1.0 if mark.find("beat-unit-dot") is None else 1.5
            return number(per_minute, "a tempo") * _QUARTERS.get(mark.findtext("beat-unit", ""), 0.0) * dotted
    return 0.0
