"""Some bars of a sheet, as a sheet that stands alone."""

from dataclasses import replace

from amt.notation.engraving.sheet import Measure, OctaveLine, Sheet, SheetPart, SheetStaff, ticks


def excerpt(sheet: Sheet, first: int, stop: int) -> Sheet:
    """Times and bar numbers stay as they are. Ties, octave lines and pedal marks end at its edges."""
    bars = slice(first, stop)
    measures = sheet.measures[bars]
    tempos = tuple(mark for mark in sheet.tempos if measures[0].start <= ticks(mark.start) < measures[-1].end)
    return Sheet(sheet.title, measures, [_of_part(part, bars, measures) for part in sheet.parts], tempos)


def _of_part(part: SheetPart, bars: slice, measures: list[Measure]) -> SheetPart:
    start = measures[0].bar.start
    end = measures[-1].bar.end
    presses = (press for press in part.pedals if press.start < end and press.end > start)
    return replace(
        part,
        staves=[_of_staff(staff, bars, ticks(start), ticks(end)) for staff in part.staves],
        sharps=part.sharps[bars],
        dynamics=tuple(mark for mark in part.dynamics if start <= mark.start < end),
        pedals=tuple(replace(press, start=max(press.start, start), end=min(press.end, end)) for press in presses),
    )


def _of_staff(staff: SheetStaff, which: slice, start: int, end: int) -> SheetStaff:
    bars = staff.bars[which]
    bars[0] = [[replace(one, tied_back=False) if one.start == start else one for one in voice] for voice in bars[0]]
    bars[-1] = [[replace(one, tied_on=False) if one.end == end else one for one in voice] for voice in bars[-1]]
    clefs = {max(time, start): clef for time, clef in staff.clefs.items() if time < end}
    lines = (line for line in staff.octave_lines if line.start < end and line.end > start)
    return SheetStaff(bars, clefs, [OctaveLine(max(one.start, start), min(one.end, end), one.octaves) for one in lines])
