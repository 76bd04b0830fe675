"""From scores to Multi-F0 and to notes. The two have separate settings, because they are tuned for different ends."""

from dataclasses import asdict, dataclass, field, replace
from typing import Any

import numpy as np

from amt.decoding.frames import FrameDecoder
from amt.decoding.notes import NoteDecoder


@dataclass(frozen=True)
class Decoding:
    frames: FrameDecoder = field(default_factory=FrameDecoder)
    notes: NoteDecoder = field(default_factory=NoteDecoder)

    @classmethod
    def from_dict(cls, settings: dict[str, Any]) -> "Decoding":
        return cls(FrameDecoder(**settings["frames"]), NoteDecoder(**settings["notes"]))

    def to_dict(self) -> dict[str, Any]:
        return asdict(self)

    def with_sensitivity(self, sensitivity: float) -> "Decoding":
        """Each threshold's odds are divided by 20 at 1 and multiplied by 20 at 0; 0.5 changes nothing."""
        if sensitivity == 0.5:
            return self

        def moved(threshold: Any) -> Any:
            value = np.asarray(threshold)
            return (value / (value + (1 - value) * 20 ** (2 * sensitivity - 1))).tolist()

        notes = {name: moved(value) for name, value in asdict(self.notes).items() if name.endswith("threshold")}
        return Decoding(replace(self.frames, threshold=moved(self.frames.threshold)), replace(self.notes, **notes))
