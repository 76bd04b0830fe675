"""The one type that carries music: readers give one, the renderer labels with one, writers and metrics take one.

What is unknown is None. An empty table says something else: that there is none, as in music without drums.
"""

from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import asdict, dataclass, field, fields, replace
from typing import Any, Self

import numpy as np

from amt.errors import AmtError
from amt.music.events import Beats, Bends, Hits, Keys, Metres, Pedals, Tempos
from amt.music.grid import MultiF0
from amt.music.instruments import is_drum_kit, means_instrument, plain_name, title_of
from amt.music.notes import Notes
from amt.music.pitch import CONCERT_A_HZ
from amt.music.table import Table

TABLES: dict[str, type[Table]] = {
    "notes": Notes,
    "activity": Notes,
    "drums": Hits,
    "pedals": Pedals,
    "bends": Bends,
    "beats": Beats,
    "tempos": Tempos,
    "metres": Metres,
    "keys": Keys,
}
"""The fields of a performance that are tables."""


@dataclass(frozen=True)
class Part:
    """One player, or one track of a MIDI file."""

    name: str = ""
    instrument: int = 0
    """A General MIDI program from 1, or 0 where it is unknown."""


DRUM_PART = "Drums"
"""What the hits are called where they stand beside the parts."""


def named(parts: Sequence[Part]) -> tuple[Part, ...]:
    """Those without a name are called by their instrument, and numbered where there are several: `Violin 2`."""
    totals = Counter(title_of(part.instrument) for part in parts if not part.name)
    so_far: Counter[str] = Counter()
    all_named = []
    for part in parts:
        title = title_of(part.instrument)
        so_far[title] += not part.name
        numbered = f"{title} {so_far[title]}" if totals[title] > 1 else title
        all_named.append(replace(part, name=part.name or numbered))
    return tuple(all_named)


@dataclass(frozen=True)
class Performance:
    notes: Notes = field(default_factory=Notes)
    activity: Notes | None = None
    """A transcription's Multi-F0, as the stretches in which each pitch sounds."""
    duration_s: float | None = None
    """Of the recording."""
    tuning_hz: float = CONCERT_A_HZ
    """The frequency of pitch 69 at the start."""
    tuning_changes: tuple[tuple[float, float], ...] = ()
    """Where the recording goes on at another concert pitch: the time in seconds, and the new A in Hz."""
    parts: tuple[Part, ...] = ()
    """If none are given, those that the tables count are there without names."""
    drums: Hits | None = None
    pedals: Pedals | None = None
    bends: Bends | None = None
    beats: Beats | None = None
    tempos: Tempos | None = None
    metres: Metres | None = None
    keys: Keys | None = None
    frames: MultiF0 | None = None
    """Multi-F0 as a file gave it, at its own times."""

    def __post_init__(self) -> None:
        tables = (table for table in (self.notes, self.pedals, self.bends) if table and "part" in table.columns)
        count = max((int(table.part.max()) for table in tables), default=0)
        if not self.parts:
            object.__setattr__(self, "parts", (Part(),) * count)
        elif count > len(self.parts):
            raise AmtError(f"there is no part {count}; the performance has {len(self.parts)}")

    @property
    def end_s(self) -> float:
        """The recording's length or, where that is unknown, the end of the last note or drum hit."""
        if self.duration_s is not None:
            return self.duration_s
        return max(self.notes.end_s, float(self.drums.time_s[-1]) if self.drums else 0.0)

    @property
    def onsets_s(self) -> np.ndarray:
        """Of the notes and the drum hits, in order."""
        return np.sort(np.append(self.notes.onset_s, (self.drums or Hits()).time_s))

    @property
    def notes_without_players(self) -> Notes:
        """For where no player can be named. A transcription heard each unison as one note, and labels keep theirs."""
        is_transcription = self.activity is not None
        return self.notes.without_unisons() if is_transcription and self.parts else self.notes

    def part(self, which: str | int) -> Self:
        """One player alone: by name in any case, by an instrument that no other plays, or by number. Or `drums`."""
        recording = type(self)(duration_s=self.duration_s, tuning_hz=self.tuning_hz, tuning_changes=self.tuning_changes)
        recording = replace(recording, beats=self.beats, tempos=self.tempos, metres=self.metres, keys=self.keys)
        if self.drums is not None and is_drum_kit(which):
            return replace(recording, drums=self.drums)
        number = self._part_number(which)
        own: dict[str, Any] = {"notes": self.notes.select(self.notes.part == number).replace(part=1)}
        for name, table in (("pedals", self.pedals), ("bends", self.bends)):
            if table is not None:
                own[name] = table.select(np.isin(table.part, (0, number))).replace(part=1)
        return replace(recording, parts=(named(self.parts)[number - 1],), **own)

    def _part_number(self, which: str | int) -> int:
        parts = dict(enumerate(named(self.parts), 1))
        if not isinstance(which, str) and which in parts:
            return which
        by_name = [number for number, part in parts.items() if plain_name(part.name) == plain_name(str(which))]
        if len(by_name) > 1:
            raise AmtError(f"parts {by_name[0]} and {by_name[1]} are both called {which!r}; give the number")
        numbers = by_name or [number for number, part in parts.items() if means_instrument(str(which), part.instrument)]
        if len(numbers) != 1:
            names = ", ".join([part.name for part in parts.values()] + [DRUM_PART] * bool(self.drums))
            raise AmtError(f"there is no part {which!r}; " + (f"choose from {names}" if names else "none is known"))
        return numbers[0]

    def on_instrument(self, instrument: int) -> Self:
        """The pitched notes alone, as one part. One player's pedals and bends would not suit another's notes."""
        notes = self.notes.replace(instrument=instrument)
        if len(self.parts) <= 1:
            notes = notes.replace(part=len(self.parts))
            return replace(self, notes=notes, parts=tuple(Part(instrument=instrument) for _ in self.parts), drums=None)
        notes = notes.without_unisons()
        notes = notes.replace(part=0, cents=100 * (notes.pitch - np.rint(notes.pitch)))
        return replace(self, notes=notes, parts=(), drums=None, pedals=None, bends=None)

    def tables(self) -> dict[str, Any]:
        """Those that are known, by name."""
        return {name: table for name in TABLES if (table := getattr(self, name)) is not None}

    def as_heard(self, notes: Notes) -> Notes:
        """Some of its notes, with the fractional pitches that give their frequencies at `tuning_hz` throughout."""
        hz = self.tuning_at((notes.onset_s + notes.offset_s) / 2)
        return notes.replace(pitch=notes.pitch + 12 * np.log2(hz / self.tuning_hz))

    def tuning_at(self, times_s: np.ndarray) -> np.ndarray:
        """The frequency of pitch 69."""
        starts_s, hz = np.array([(-np.inf, self.tuning_hz), *self.tuning_changes]).T
        return hz[np.searchsorted(starts_s, times_s) - 1]

    @staticmethod
    def join(performances: Sequence[Performance]) -> Performance:
        """All of them at once, as from several label files. Their parts are kept apart."""
        if len(performances) == 1:
            return performances[0]
        parts: list[Part] = []
        tables: dict[str, list[Table]] = {}
        for performance in performances:
            for name, table in performance.tables().items():
                if "part" in table.columns:
                    table = table.replace(part=np.where(table.part > 0, table.part + len(parts), 0))
                tables.setdefault(name, []).append(table)
            parts += performance.parts
        joined: dict[str, Any] = {name: TABLES[name].join(listed) for name, listed in tables.items()}
        frames = next((one.frames for one in performances if one.frames), None)
        return replace(Performance(), parts=tuple(parts), frames=frames, **joined)

    def to_dict(self) -> dict[str, Any]:
        """All that is known, as plain containers and arrays."""
        known = {one.name: getattr(self, one.name) for one in fields(Performance)}
        known |= {name: table.columns for name, table in self.tables().items()}
        known["parts"] = [asdict(part) for part in self.parts]
        known["frames"] = self.frames and vars(self.frames)
        return {name: value for name, value in known.items() if value is not None}

    @classmethod
    def from_dict(cls, stored: Mapping[str, Any]) -> Self:
        known = dict(stored)
        known |= {name: kind.from_columns(**known[name]) for name, kind in TABLES.items() if name in known}
        known["parts"] = tuple(Part(**part) for part in known.get("parts", ()))
        known["tuning_changes"] = tuple(map(tuple, known.get("tuning_changes", ())))
        if frames := known.get("frames"):
            known["frames"] = MultiF0(
                np.asarray(frames["times_s"], dtype=float),
                np.asarray(frames["frame"], dtype=int),
                np.asarray(frames["pitch"], dtype=float),
            )
        return cls(**known)
