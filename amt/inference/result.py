"""A transcription, and the files that it can be saved as."""

from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import BinaryIO

from amt.errors import AmtError
from amt.files.atomic import write_files
from amt.files.naming import FORMATS, format_of
from amt.formats.midi import format_midi
from amt.formats.multi_f0 import format_multi_f0
from amt.formats.note_table import format_note_tracking, format_tsv
from amt.music.performance import Performance


@dataclass(frozen=True)
class Result(Performance):
    """What was found in a recording. Pitches are the keys played, and files that hold Hz give the frequencies heard."""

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
            activity = self.as_heard(self.notes if self.activity is None else self.activity)
            file.writelines(text.encode() for text in format_multi_f0(activity, self.end_s, self.tuning_hz))
        elif format == "notes":
            file.write(format_note_tracking(self.as_heard(self.notes), self.tuning_hz).encode())
        elif format == "tsv":
            file.write(format_tsv(self.notes).encode())
        elif format == "png":
            from amt.formats.picture import write_piano_roll

            write_piano_roll(file, self.notes, self.end_s)
        else:
            from amt.formats.sonification import write_sonification

            write_sonification(file, self.as_heard(self.notes), self.end_s, self.tuning_hz)
