"""A transcription, and the files that it can be saved as."""

from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import BinaryIO

import numpy as np

from amt.atomic import write_files
from amt.errors import AmtError
from amt.formats.midi import format_midi
from amt.formats.multi_f0 import format_multi_f0
from amt.formats.note_table import format_note_tracking, format_tsv
from amt.naming import FORMATS, format_of
from amt.notes import CONCERT_A_HZ, Notes


@dataclass(frozen=True)
class Result:
    notes: Notes
    """Pitches are the keys played; at a tuning other than 440 Hz, files that hold Hz give the frequencies heard."""
    activity: Notes
    """Multi-F0, as the stretches in which each pitch sounds."""
    duration_s: float
    tuning_hz: float = CONCERT_A_HZ
    """The first piece's."""
    tuning_changes: tuple[tuple[float, float], ...] = ()
    """Where the recording goes on in another tuning: the time in seconds, and the new A in Hz."""

    def save(
        self, path: str | Path, format: str | None = None, *, tempo_bpm: float = 120.0, instrument: int = 1
    ) -> None:
        """Write one of `FORMATS`, by default the one that the name ends in. Tempo and instrument are MIDI's."""
        path = Path(path)
        format = format or format_of(path)
        if format not in FORMATS:
            raise AmtError(f"{path}: unknown format; the name must end in one of {', '.join(FORMATS.values())}")
        write_files({path: partial(self.write, format=format, tempo_bpm=tempo_bpm, instrument=instrument)})

    def write(self, file: BinaryIO, format: str, *, tempo_bpm: float = 120.0, instrument: int = 1) -> None:
        if format == "midi":
            file.write(format_midi(self.notes, tempo_bpm, instrument))
        elif format == "f0":
            activity = self._as_heard(self.activity)
            file.writelines(text.encode() for text in format_multi_f0(activity, self.duration_s, self.tuning_hz))
        elif format == "notes":
            file.write(format_note_tracking(self._as_heard(self.notes), self.tuning_hz).encode())
        elif format == "tsv":
            file.write(format_tsv(self.notes).encode())
        elif format == "png":
            from amt.formats.picture import write_piano_roll

            write_piano_roll(file, self.notes, self.duration_s)
        else:
            from amt.formats.sonification import write_sonification

            write_sonification(file, self._as_heard(self.notes), self.duration_s, self.tuning_hz)

    def _as_heard(self, notes: Notes) -> Notes:
        """The notes with the fractional pitches that give each piece's frequencies at `tuning_hz`."""
        starts_s, hz = np.array([(-np.inf, self.tuning_hz), *self.tuning_changes]).T
        piece = np.searchsorted(starts_s, (notes.onset_s + notes.offset_s) / 2) - 1
        return notes.replace(pitch=notes.pitch + 12 * np.log2(hz[piece] / self.tuning_hz))
