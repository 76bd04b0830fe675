"""The label formats that belong to one data set each."""

import io
import json
from pathlib import Path

import numpy as np

from amt.errors import AmtError
from amt.formats import read_bytes
from amt.formats.note_table import read_note_table
from amt.music.notes import Notes

_BACH10_INSTRUMENTS = (41, 72, 67, 71)  # violin, clarinet, tenor saxophone, bassoon


def read_jams(path: Path) -> Notes:
    """All `note_midi` annotations; GuitarSet has one for each string. Pitches stay fractional."""
    try:
        tracks = [
            track["data"] for track in json.loads(read_bytes(path))["annotations"] if track["namespace"] == "note_midi"
        ]
        notes = Notes(
            [(note["time"], note["time"] + note["duration"], note["value"]) for track in tracks for note in track]
        )
    except (ValueError, KeyError, TypeError, RecursionError) as error:
        raise AmtError(f"{path}: is not a JAMS file ({type(error).__name__}: {error})") from error
    if not tracks or not np.isfinite(notes.offset_s).all():
        raise AmtError(f"{path}: has no usable note_midi annotation")
    return notes.clip(np.inf)


def read_bach10(path: Path) -> Notes:
    """A `-GTNotes.mat` file. Frame k, from 1, is centred at 23 + 10 (k - 1) ms; a note has its median pitch."""
    from scipy.io import loadmat, matlab

    try:
        rows = [
            (0.013 + 0.01 * frames[0], 0.023 + 0.01 * frames[-1], np.rint(np.median(pitches)), 0, instrument)
            for part, instrument in zip(
                loadmat(io.BytesIO(read_bytes(path)))["GTNotes"].ravel(), _BACH10_INSTRUMENTS, strict=True
            )
            for frames, pitches in part.ravel()
        ]
    except (ValueError, LookupError, TypeError, OSError, matlab.MatReadError) as error:
        raise AmtError(f"{path}: is not one of Bach10's GTNotes files ({type(error).__name__}: {error})") from error
    return Notes(rows)


def read_urmp(path: Path) -> Notes:
    """A `Notes_*.txt` file, whose columns are onset, Hz and duration."""
    return read_note_table(path, "hz", "s", order=("onset", "pitch", "duration"))
