"""From scores to Multi-F0 and to notes. The two have separate settings, because they are tuned for different ends.

Scores have a field for each head, `[frames, pitches]`, between 0 and 1. Times are finer than a frame.
"""

from dataclasses import asdict, dataclass, field
from typing import Any

from amt.decoding.frames import FrameDecoder
from amt.decoding.notes import NoteDecoder

_DECODERS: dict[str, Any] = {"threshold": FrameDecoder, "note_tracking": NoteDecoder}
"""By the names that model files have for them."""


@dataclass(frozen=True)
class Decoding:
    frames: FrameDecoder | NoteDecoder = field(default_factory=FrameDecoder)
    """Multi-F0 may come from a note decoder too, so that a pitch counts only once it has been struck."""
    notes: NoteDecoder = field(default_factory=NoteDecoder)

    @classmethod
    def from_dict(cls, stored: dict[str, Any]) -> Decoding:
        return cls(_decoder(**stored["frames"]), _decoder(**stored["notes"]))

    def to_dict(self) -> dict[str, Any]:
        names = {kind: name for name, kind in _DECODERS.items()}
        return {output: {"name": names[type(decoder)], **asdict(decoder)} for output, decoder in vars(self).items()}

    def with_sensitivity(self, sensitivity: float) -> Decoding:
        """The odds that it takes to find a note are divided by 20 at 1 and multiplied by 20 at 0."""
        if sensitivity == 0.5:
            return self
        factor = 20 ** (2 * sensitivity - 1)
        return Decoding(self.frames.more_sensitive(factor), self.notes.more_sensitive(factor))


def _decoder(name: str, **settings: Any) -> Any:
    return _DECODERS[name](**settings)
