"""From a `Score`, which says what is written, to a `Sheet`, which says how: all that a printer need not decide."""

from collections.abc import Sequence

from amt.music.score import Score, WrittenPart
from amt.notation.engraving.accidentals import add_accidentals
from amt.notation.engraving.clefs import add_clefs
from amt.notation.engraving.drums import place_drum
from amt.notation.engraving.instruments import habits_of, in_score_order, names_of, readings_of
from amt.notation.engraving.pitches import add_pitches, interval_of, written_sharps
from amt.notation.engraving.sheet import PERCUSSION, Measure, Sheet, SheetPart, SheetStaff, ticks
from amt.notation.engraving.symbols import bars_of


def sheet_of(score: Score) -> Sheet:
    has_upbeat = score.bars[0].length < score.bars[0].full_length
    measures = [
        Measure(bar, number, ticks(bar.start), ticks(bar.end), bar.full_length // bar.beat, ticks(bar.beat))
        for number, bar in enumerate(score.bars, 0 if has_upbeat else 1)
    ]
    ordered = in_score_order(score.parts)
    parts = [_part(part, section, measures) for part, section in ordered]
    add_pitches([part for part in parts if part.drum_keys is None], measures)
    for (written, _), part in zip(ordered, parts, strict=True):
        for number, staff in enumerate(part.staves):
            if written.is_drums:
                _place_drums(staff)
            else:
                add_clefs(staff, measures, readings_of(written, number), part.staves[0].octave_lines if number else [])
                add_accidentals(staff, part.sharps)
    return Sheet(score.title, measures, parts, score.tempos)


def _part(part: WrittenPart, section: str, measures: Sequence[Measure]) -> SheetPart:
    semitones = habits_of(part).semitones
    chords = (chord for staff in part.staves for voice in staff.voices for chord in voice)
    name, short_name = names_of(part)
    return SheetPart(
        name,
        short_name,
        part.instrument,
        section,
        staves=[SheetStaff(bars_of(staff, measures, part.is_drums)) for staff in part.staves],
        sharps=[0 if part.is_drums else written_sharps(measure.bar.sharps, semitones) for measure in measures],
        transposition=interval_of(semitones),
        is_sung=section == "voices",
        drum_keys=tuple(sorted({key for one in chords for key in one.pitches + one.graces})) if part.is_drums else None,
        dynamics=part.dynamics,
        pedals=part.pedals,
    )


def _place_drums(staff: SheetStaff) -> None:
    staff.clefs[0] = PERCUSSION
    for symbol in (symbol for bar in staff.bars for voice in bar for symbol in voice):
        for head in (*symbol.graces, *symbol.heads):
            place_drum(head)
        symbol.heads = tuple(sorted(symbol.heads, key=lambda head: head.step))
