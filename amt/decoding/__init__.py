"""From scores to Multi-F0 and to notes. The two have separate settings, because they are tuned for different ends."""

from dataclasses import asdict, dataclass, field, replace
from typing import Any, TypeVar

import numpy as np

from amt.decoding.frames import FrameDecoder
from amt.decoding.notes import NoteDecoder

Decoder = TypeVar("Decoder", bound=FrameDecoder | NoteDecoder)


@dataclass(frozen=True)
class Decoding:
    frames: FrameDecoder | NoteDecoder = field(default_factory=FrameDecoder)
    """Multi-F0 may come from a note decoder too, so that a pitch counts only once it has been struck."""
    notes: NoteDecoder = field(default_factory=NoteDecoder)

    @classmethod
    def from_dict(cls, settings: dict[str, Any]) -> "Decoding":
        kind = FrameDecoder if "threshold" in settings["frames"] else NoteDecoder
        return cls(kind(**settings["frames"]), NoteDecoder(**settings["notes"]))

    def to_dict(self) -> dict[str, Any]:
        return asdict(self)

    def with_sensitivity(self, sensitivity: float) -> "Decoding":
        """Each threshold's odds are divided by 20 at 1 and multiplied by 20 at 0; 0.5 changes nothing."""
        factor = 20 ** (2 * sensitivity - 1)
        return self if factor == 1 else Decoding(_lowered(self.frames, factor), _lowered(self.notes, factor))


def _lowered(decoder: Decoder, factor: float) -> Decoder:
    thresholds = {name: np.asarray(value) for name, value in vars(decoder).items() if name.endswith("threshold")}
    return replace(decoder, **{name: (old / (old + (1 - old) * factor)).tolist() for name, old in thresholds.items()})
