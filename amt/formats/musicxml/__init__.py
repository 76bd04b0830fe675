"""MusicXML, plain or compressed, read as a sequencer would play it, once through and without its repeats."""

from amt.formats.base import Format
from amt.formats.musicxml.reading import read_musicxml

# A score beside a recording is not aligned with it, so it is never taken for its labels.
FORMATS = [Format("musicxml", ".musicxml", read_musicxml, other_suffixes=(".mxl", ".xml"), label_suffixes=())]
