"""MusicXML's elements for single signs: notes, clefs and marks."""

from collections.abc import Iterator
from xml.etree.ElementTree import Element, SubElement

from amt.music.score import TempoMark
from amt.notation.engraving.sheet import LETTERS, QUARTER, Clef, Head, Symbol, ticks
from amt.notation.engraving.tuplets import SHORTEST, is_plain

_VALUES = ("256th", "128th", "64th", "32nd", "16th", "eighth", "quarter", "half", "whole", "breve")
_TYPES = {SHORTEST << doublings: name for doublings, name in enumerate(_VALUES)}
_ACCIDENTALS = {-2: "flat-flat", -1: "flat", 0: "natural", 1: "sharp", 2: "double-sharp"}


def add(parent: Element, tag: str, text: object = None, **attributes: str) -> Element:
    child = SubElement(parent, tag, attributes)
    if text is not None:
        child.text = str(text)
    return child


def drum_id(part_id: str, key: int) -> str:
    return f"{part_id}-{key}"


class VoiceWriter:
    """Writes the notes and rests of one voice."""

    def __init__(self, voice: int, staff: int, division: int, drum_part_id: str | None) -> None:
        """`division` is the file's unit of time, in ticks."""
        self._voice = voice
        self._staff = staff
        self._division = division
        self._drum_part_id = drum_part_id

    def write(self, measure: Element, symbol: Symbol) -> None:
        for place, head in enumerate(symbol.graces):
            self._grace(add(measure, "note"), symbol, head, place)
        if not symbol.heads:
            self._rest(add(measure, "note"), symbol)
        for head in symbol.heads:
            self._note(add(measure, "note"), symbol, head)

    def _grace(self, note: Element, symbol: Symbol, head: Head, place: int) -> None:
        """One is a slashed eighth, and several are beamed sixteenths."""
        is_alone = len(symbol.graces) == 1
        add(note, "grace", slash="yes" if is_alone else "no")
        self._pitch(note, head)
        self._player(note, head)
        add(note, "type", "eighth" if is_alone else "16th")
        if head.has_accidental:
            add(note, "accidental", _ACCIDENTALS[head.alter])
        self._look(note, symbol.stem or "up", head)
        beam = "begin" if place == 0 else "end" if place == len(symbol.graces) - 1 else "continue"
        _beams(note, () if is_alone else (beam, beam))

    def _rest(self, note: Element, symbol: Symbol) -> None:
        if symbol.is_hidden:
            note.set("print-object", "no")
        rest = add(note, "rest")
        add(note, "duration", (symbol.end - symbol.start) // self._division)
        add(note, "voice", self._voice)
        if symbol.value.plain:
            _value(note, symbol, None)
        else:
            rest.set("measure", "yes")
        add(note, "staff", self._staff)
        _notations(note, list(_tuplet_ends(symbol)))

    def _note(self, note: Element, symbol: Symbol, head: Head) -> None:
        is_first = head is symbol.heads[0]
        ties = ["stop"] * symbol.tied_back + ["start"] * symbol.tied_on
        if not is_first:
            add(note, "chord")
        self._pitch(note, head)
        add(note, "duration", (symbol.end - symbol.start) // self._division)
        for kind in ties:
            add(note, "tie", type=kind)
        self._player(note, head)
        _value(note, symbol, _ACCIDENTALS[head.alter] if head.has_accidental and not symbol.tied_back else None)
        self._look(note, symbol.stem, head)
        signs = [Element("tied", type=kind) for kind in ties]
        if is_first:
            _beams(note, symbol.beams)
            signs += _tuplet_ends(symbol)
        _notations(note, [*signs, *_expression(symbol, head)])

    def _pitch(self, note: Element, head: Head) -> None:
        octave, letter = divmod(head.step, 7)
        if self._drum_part_id:
            place = add(note, "unpitched")
            add(place, "display-step", LETTERS[letter])
            add(place, "display-octave", octave)
            return
        pitch = add(note, "pitch")
        add(pitch, "step", LETTERS[letter])
        if head.alter:
            add(pitch, "alter", head.alter)
        add(pitch, "octave", octave)

    def _player(self, note: Element, head: Head) -> None:
        if self._drum_part_id:
            add(note, "instrument", id=drum_id(self._drum_part_id, head.key))
        add(note, "voice", self._voice)

    def _look(self, note: Element, stem: str, head: Head) -> None:
        if stem:
            add(note, "stem", stem)
        if head.shape:
            add(note, "notehead", head.shape)
        add(note, "staff", self._staff)


def _value(note: Element, symbol: Symbol, accidental: str | None) -> None:
    add(note, "type", _TYPES[symbol.value.plain])
    if symbol.value.dotted:
        add(note, "dot")
    if accidental:
        add(note, "accidental", accidental)
    if tuplet := symbol.value.tuplet:
        ratio = add(note, "time-modification")
        add(ratio, "actual-notes", tuplet.actual)
        add(ratio, "normal-notes", tuplet.normal)
        add(ratio, "normal-type", _TYPES[tuplet.unit])


def _beams(note: Element, beams: tuple[str, ...]) -> None:
    for number, beam in enumerate(beams, 1):
        add(note, "beam", beam, number=str(number))


def _notations(note: Element, signs: list[Element]) -> None:
    if signs:
        add(note, "notations").extend(signs)


def _tuplet_ends(symbol: Symbol) -> Iterator[Element]:
    if tuplet := symbol.value.tuplet:
        if symbol.value.start == tuplet.start and symbol.is_hidden:
            yield Element("tuplet", {"show-number": "none"}, type="start", bracket="no")
        elif symbol.value.start == tuplet.start:
            yield Element("tuplet", type="start", bracket="yes" if symbol.has_bracket else "no")
        if symbol.value.end == tuplet.end:
            yield Element("tuplet", type="stop")


def _expression(symbol: Symbol, head: Head) -> Iterator[Element]:
    """Of tied notes, the first has what concerns the attack and the last what concerns the end."""
    chord = symbol.chord
    assert chord
    if chord.spread and not symbol.tied_back and len(symbol.heads) > 1:
        yield Element("arpeggiate", direction="up")  # MuseScore 3 refuses one without a direction
    if chord.trill and not symbol.tied_back and head is symbol.heads[-1]:
        yield _holding("ornaments", "trill-mark")
    if not symbol.tied_on and head is symbol.heads[0]:
        if chord.staccato:
            yield _holding("articulations", "staccato")
        if chord.fermata:
            yield Element("fermata", type="inverted" if symbol.stem == "down" else "upright")


def _holding(outer: str, inner: str) -> Element:
    element = Element(outer)
    add(element, inner)
    return element


def add_clef(attributes: Element, clef: Clef, staff: int) -> None:
    element = add(attributes, "clef", number=str(staff))
    add(element, "sign", clef.sign)
    if clef.line:
        add(element, "line", clef.line)
    if clef.octaves:
        add(element, "clef-octave-change", clef.octaves)


def direction(staff: int, placement: str, *signs: Element) -> Element:
    element = Element("direction", placement=placement)
    for sign in signs:
        add(element, "direction-type").append(sign)
    add(element, "staff", staff)
    return element


def dynamic(mark: str, placement: str) -> Element:
    return direction(1, placement, _holding("dynamics", mark))


def pedal(kind: str, staff: int) -> Element:
    return direction(staff, "below", Element("pedal", type=kind, line="yes"))


def octave_shift(octaves: int, staff: int, stops: bool) -> Element:
    """MusicXML names the way in which the notes are moved to be drawn."""
    kind = "stop" if stops else "down" if octaves > 0 else "up"
    shift = Element("octave-shift", type=kind, size=str(7 * abs(octaves) + 1), number=str(staff))
    return direction(staff, "above" if octaves > 0 else "below", shift)


def tempo(mark: TempoMark) -> Element:
    beat = ticks(mark.beat)
    words = Element("words")
    words.text = f"{mark.words} "
    metronome = Element("metronome")
    add(metronome, "beat-unit", _TYPES[beat if is_plain(beat) else beat * 2 // 3])
    if not is_plain(beat):
        add(metronome, "beat-unit-dot")
    add(metronome, "per-minute", mark.per_minute)
    element = direction(1, "above", *([words] if mark.words else []), metronome)
    add(element, "sound", tempo=f"{mark.per_minute * beat / QUARTER:g}")
    return element
