"""A transcription, which can save itself."""

from dataclasses import dataclass
from typing import BinaryIO

from amt.formats import File, save_performance
from amt.music.performance import Performance


@dataclass(frozen=True)
class Result(Performance):
    """What was found in a recording. Pitches are the keys played, and files that hold Hz give the frequencies heard."""

    def save(
        self, path: File, format: str | None = None, *, tempo_bpm: float | None = None, instrument: int | None = None
    ) -> None:
        """Write a file, by default in the format that its name ends in. Tempo and instrument are MIDI's."""
        save_performance(self, path, format, tempo_bpm=tempo_bpm, instrument=instrument)

    def write(
        self, file: BinaryIO, format: str, *, tempo_bpm: float | None = None, instrument: int | None = None
    ) -> None:
        """`save`, to an open file."""
        self.save(file, format, tempo_bpm=tempo_bpm, instrument=instrument)
