"""MusicXML. It is read, plain or compressed, as a sequencer would play it: once through and without its repeats."""

from typing import BinaryIO

from amt.formats.base import Format, WriteOptions, check_pitches, check_times
from amt.formats.musicxml.reading import read_musicxml
from amt.formats.musicxml.writing import write_sheet
from amt.music.performance import Performance
from amt.notation import score_of
from amt.notation.engraving import sheet_of
from amt.notation.engraving.sheet import Sheet


def sheet_for(performance: Performance, options: WriteOptions) -> Sheet:
    if options.instrument is not None:
        performance = performance.on_instrument(options.instrument)
    check_times(performance)
    check_pitches(performance.notes)
    return sheet_of(score_of(performance, options.shortest, options.title))


def write_musicxml(performance: Performance, file: BinaryIO, options: WriteOptions) -> None:
    write_sheet(sheet_for(performance, options), file)


# A score beside a recording is not aligned with it, so it is never taken for its labels.
FORMATS = [
    Format("musicxml", ".musicxml", read_musicxml, write_musicxml, other_suffixes=(".mxl", ".xml"), label_suffixes=())
]
