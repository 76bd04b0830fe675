"""The settings of a transcription. They mean the same in Python, on the command line and in a stream."""

from collections.abc import Iterable
from dataclasses import dataclass, replace
from typing import Any

from amt.decoding import Decoding
from amt.errors import AmtError, Setting
from amt.inference.hints import seconds_of, tempo_of
from amt.music.instruments import line_up
from amt.music.pitch import pitch_of
from amt.music.signatures import Key, Metre, key_of, metre_of

FINDABLE = ("notes", "parts", "drums", "beats")
STAGES = ("drums", "parts", "beats")
"""What is found after the notes, in that order, each by a stage of its own."""
HINTS = {"metre": metre_of, "tempo_near": tempo_of, "first_downbeat_s": seconds_of, "key": key_of}
"""What a user may say of the beats and the key, and what reads each."""


@dataclass(frozen=True)
class Options:
    """Names are welcome for pitches and instruments, and text with commas for a list. The fields hold the numbers."""

    tuning_hz: float | None = None
    """The frequency of the recording's A. Found by itself if not given, except in a stream, which takes 440."""
    lowest_pitch: int = 0
    highest_pitch: int = 127
    """MIDI numbers, or names such as `E1`. Both are included."""
    sensitivity: float = 0.5
    """From 0 to 1; higher finds more notes."""
    min_note_s: float | None = None
    """Shorter notes are dropped. The model's tuned value if not given."""
    find: tuple[str, ...] = FINDABLE
    """Some of `notes`, `parts`, `drums` and `beats`. Parts and beats bring the notes with them, and beats the key."""
    parts: tuple[int, ...] | None = None
    """The players, each as a General MIDI program from 1 or by name. Found by themselves if not given."""
    has_drums: bool = False
    """Whether a drummer is known to play, as when `parts` names drums. Even a doubtful kit is then written down."""
    metre: Metre | None = None
    """Such as `3/4` or `C`. It holds throughout."""
    tempo_near: float | None = None
    """Beats a minute, which settle at which level the beats are counted. In 6/8, a beat is a dotted quarter."""
    first_downbeat_s: float | None = None
    """Where the first full bar starts, in seconds or as `1:02.5`."""
    key: Key | None = None
    """Such as `E minor`. It holds throughout."""

    def __post_init__(self) -> None:
        find, parts, names_drums = _find_and_parts(self.find, self.parts)
        object.__setattr__(self, "find", find)
        object.__setattr__(self, "parts", parts)
        object.__setattr__(self, "has_drums", self.has_drums or names_drums)
        object.__setattr__(self, "lowest_pitch", pitch_of(self.lowest_pitch))
        object.__setattr__(self, "highest_pitch", pitch_of(self.highest_pitch))
        for name, value in self.hints.items():
            object.__setattr__(self, name, HINTS[name](value))
            if "beats" not in find:
                raise AmtError(Setting(name), " is given, so ", Setting("find"), " must include beats")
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

    @property
    def hints(self) -> dict[str, Any]:
        """Those that are given."""
        return {name: value for name in HINTS if (value := getattr(self, name)) is not None}

    def adjust(self, decoding: Decoding) -> Decoding:
        decoding = decoding.with_sensitivity(self.sensitivity)
        if self.min_note_s is None:
            return decoding
        return replace(decoding, notes=replace(decoding.notes, min_note_s=self.min_note_s))


def _find_and_parts(given_find: Any, given_parts: Any) -> tuple[tuple[str, ...], tuple[int, ...] | None, bool]:
    """And whether the parts name drums."""
    find = _checked_find(given_find)
    if given_parts is None:
        return find, None, False
    programs, has_drums = line_up(_listed(given_parts))
    if not programs and not has_drums:
        raise AmtError(Setting("parts"), " must name at least one player, as in violin,cello")
    for needed, is_named in (("parts", programs), ("drums", has_drums)):
        if is_named and needed not in find:
            named = "players" if needed == "parts" else "drums"
            raise AmtError(Setting("parts"), f" names {named}, so ", Setting("find"), f" must include {needed}")
    return (find, programs, has_drums) if programs else (("drums",), None, True)


def _checked_find(given: Any) -> tuple[str, ...]:
    wanted = [str(name).strip().lower() for name in _listed(FINDABLE if given is None else given)]
    unknown = [name for name in wanted if name not in FINDABLE]
    if unknown or not wanted:
        wrong = repr(unknown[0]) if unknown else "nothing"
        raise AmtError(Setting("find"), f" takes some of {', '.join(FINDABLE)}, not {wrong}")
    needs_notes = "parts" in wanted or "beats" in wanted
    return tuple(name for name in FINDABLE if name in wanted or (name == "notes" and needs_notes))


def _listed(given: Any) -> list[Any]:
    if isinstance(given, str):
        return [item for item in given.split(",") if item.strip()]
    return list(given) if isinstance(given, Iterable) else [given]
