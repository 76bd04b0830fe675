"""The voices of a staff. There is a second only while a note is held against others that move."""

from dataclasses import dataclass
from statistics import median_high

from amt.notation.placed import PlacedNote

UPPER = 0
LOWER = 1


@dataclass(slots=True)
class Stem:
    """Notes that are written as one chord, from the bottom up."""

    notes: list[PlacedNote]
    start: int
    end: int

    @classmethod
    def of(cls, notes: list[PlacedNote]) -> Stem:
        return cls(notes, notes[0].start, median_high(note.end for note in notes))

    @property
    def pitch(self) -> float:
        return (self.notes[0].pitch + self.notes[-1].pitch) / 2


def voices_of(chords: list[list[PlacedNote]]) -> tuple[list[Stem], list[Stem]]:
    """The upper voice and the lower. A held note is cut short where its voice is needed for another."""
    voices: tuple[list[Stem], list[Stem]] = ([], [])
    for chord, following in zip(chords, [*chords[1:], None], strict=True):
        start = chord[0].start
        held = {side: voice[-1] for side, voice in enumerate(voices) if voice and voice[-1].end > start}
        for side in _in_the_way(held, chord):
            held.pop(side).end = start
        if held:
            voices[UPPER if LOWER in held else LOWER].append(Stem.of(chord))
            continue
        for side, notes in enumerate(_parted(chord, following)):
            if notes:
                voices[side].append(Stem.of(notes))
    return _tidied(*voices)


def _in_the_way(held: dict[int, Stem], chord: list[PlacedNote]) -> list[int]:
    """The voices that must end for a chord: those that it would cross, or else the nearer of two."""
    crossed = []
    if UPPER in held and chord[-1].pitch >= held[UPPER].notes[0].pitch:
        crossed.append(UPPER)
    if LOWER in held and chord[0].pitch <= held[LOWER].notes[-1].pitch:
        crossed.append(LOWER)
    if crossed or len(held) < 2:
        return crossed
    return [min(held, key=lambda side: abs(held[side].pitch - chord[0].pitch))]


def _parted(chord: list[PlacedNote], following: list[PlacedNote] | None) -> tuple[list[PlacedNote], list[PlacedNote]]:
    """A chord's upper and lower notes, when both voices are free."""
    is_held = [following is not None and note.end > following[0].start for note in chord]
    if following is None or not any(is_held):
        return chord, []
    if all(is_held):
        below = sum(note.pitch < following[0].pitch for note in chord)
        above = sum(note.pitch > following[-1].pitch for note in chord)
        if below == len(chord):
            return [], chord
        split = 0 if above == len(chord) else below or len(chord) - above
    elif is_held[-1]:
        split = len(chord) - is_held[::-1].index(False)
    else:
        split = is_held.index(False)
    return (chord[split:], chord[:split]) if split < len(chord) else (chord, [])


def _tidied(upper: list[Stem], lower: list[Stem]) -> tuple[list[Stem], list[Stem]]:
    """The lower voice keeps only what cannot be written in the upper."""
    moved = []
    kept = []
    index = 0
    for stem in lower:
        while index < len(upper) and upper[index].end <= stem.start:
            index += 1
        if index == len(upper) or upper[index].start >= stem.end:
            moved.append(stem)
        elif (upper[index].start, upper[index].end) == (stem.start, stem.end):
            upper[index].notes = stem.notes + upper[index].notes
        else:
            kept.append(stem)
    return sorted(upper + moved, key=lambda stem: stem.start), kept
