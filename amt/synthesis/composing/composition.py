"""Music before anyone has played it. Its times are seconds at a strict tempo."""

from dataclasses import dataclass, replace

from amt.music.events import Beats, Keys, Metres, Pedals
from amt.music.notes import Notes
from amt.synthesis.instruments import Instrument


@dataclass(frozen=True)
class WrittenPart:
    """What one player is given."""

    instrument: Instrument
    notes: Notes
    gain_db: float = 0.0
    melodic: bool = False
    """A single line, whose notes may be slurred into each other."""
    with_pedal: bool = False
    """The player may use the sustain pedal."""
    pedal_marks: Pedals | None = None
    """Where a score says when."""


@dataclass(frozen=True)
class Composition:
    """As in a `Performance`, None is unknown, and an empty table says that there is none."""

    parts: list[WrittenPart]
    beats: Beats | None = None
    metres: Metres | None = None
    keys: Keys | None = None

    def transposed(self, semitones: int) -> Composition:
        """For pitched parts alone: a drum's key is no pitch."""
        parts = [replace(part, notes=part.notes.transposed(semitones)) for part in self.parts]
        return replace(self, parts=parts, keys=self.keys and self.keys.transposed(semitones))
