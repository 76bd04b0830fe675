"""The settings of a transcription. They mean the same in Python, on the command line and in a stream."""

from dataclasses import dataclass, replace

from amt.decoding import Decoding
from amt.errors import AmtError


@dataclass(frozen=True)
class Options:
    tuning_hz: float | None = None
    """The frequency of the recording's A. Found by itself if not given, except in a stream, which takes 440."""
    lowest_pitch: int = 0
    highest_pitch: int = 127
    """MIDI numbers, both included."""
    sensitivity: float = 0.5
    """From 0 to 1; higher finds more notes."""
    min_note_s: float | None = None
    """Shorter notes are dropped. The model's tuned value if not given."""

    def __post_init__(self) -> None:
        if self.tuning_hz is not None and not 330 <= self.tuning_hz <= 580:
            raise AmtError(f"the tuning must be between 330 and 580 Hz, not {self.tuning_hz}")
        if not 0 <= self.lowest_pitch <= self.highest_pitch <= 127:
            raise AmtError(
                f"the pitch range must rise within MIDI 0 to 127, not {self.lowest_pitch} to {self.highest_pitch}"
            )
        if not 0 <= self.sensitivity <= 1:
            raise AmtError(f"the sensitivity must be between 0 and 1, not {self.sensitivity}")
        if self.min_note_s is not None and not 0 <= self.min_note_s <= 10:
            raise AmtError(f"the shortest note must be between 0 and 10 seconds, not {self.min_note_s}")

    def adjust(self, decoding: Decoding) -> Decoding:
        decoding = decoding.with_sensitivity(self.sensitivity)
        if self.min_note_s is None:
            return decoding
        return replace(decoding, notes=replace(decoding.notes, min_note_s=self.min_note_s))
