"""The label formats of single data sets: Bach10 and URMP."""

import io

import numpy as np

from amt.errors import AmtError
from amt.formats.base import Format, Source
from amt.formats.note_table import read_table
from amt.music.notes import Notes
from amt.music.performance import Part, Performance

_BACH10_PARTS = (Part("violin", 41), Part("clarinet", 72), Part("saxophone", 67), Part("bassoon", 71))
_URMP_PARTS = {
    "vn": Part("violin", 41),
    "va": Part("viola", 42),
    "vc": Part("cello", 43),
    "db": Part("double bass", 44),
    "tpt": Part("trumpet", 57),
    "tbn": Part("trombone", 58),
    "tba": Part("tuba", 59),
    "hn": Part("horn", 61),
    "sax": Part("saxophone", 66),
    "ob": Part("oboe", 69),
    "bn": Part("bassoon", 71),
    "cl": Part("clarinet", 72),
    "fl": Part("flute", 74),
}
_URMP_NAME = rf"notes_\d+_({'|'.join(_URMP_PARTS)})_[^.]*\.txt"


def read_bach10(source: Source) -> Performance:
    """A `-GTNotes.mat` file. Frame k, from 1, is centred at 23 + 10 (k - 1) ms; a note has its median pitch."""
    from scipy.io import loadmat, matlab

    rows = []
    try:
        players = loadmat(io.BytesIO(source.data))["GTNotes"].ravel()
        for number, (notes, part) in enumerate(zip(players, _BACH10_PARTS, strict=True), 1):
            for frames, pitches in notes.ravel():
                onset_s = 0.013 + 0.01 * frames[0]
                offset_s = 0.023 + 0.01 * frames[-1]
                rows.append((onset_s, offset_s, np.rint(np.median(pitches)), 0, part.instrument, number))
    except (ValueError, LookupError, TypeError, OSError, matlab.MatReadError) as error:
        raise AmtError(f"is not one of Bach10's GTNotes files ({type(error).__name__}: {error})") from error
    return Performance(Notes(rows), parts=_BACH10_PARTS)


def read_urmp_part(source: Source) -> Performance:
    """One player's file, such as `Notes_1_vn_01_Jupiter.txt`, whose columns are onset, Hz and duration."""
    part = next((_URMP_PARTS[word] for word in source.name.split("_") if word in _URMP_PARTS), Part())
    notes = read_table(Source(source.name, source.data, "hz", "s"), ("onset", "pitch", "duration")).notes
    return Performance(notes.replace(instrument=part.instrument, part=1), parts=(part,))


FORMATS = [
    Format("bach10", ".mat", read_bach10, label_suffixes=()),
    Format("urmp", ".txt", read_urmp_part, name_pattern=_URMP_NAME, label_suffixes=()),
]
