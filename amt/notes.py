"""The one note type.

Times are seconds from the start of the audio. Pitches are MIDI numbers (69 is A4) and may be fractional.
Velocities run from 1 to 127 and instruments are General MIDI programs counted from 1; 0 means unknown in both.
"""

import hashlib
from collections.abc import Iterable, Iterator, Sequence
from typing import Any, NamedTuple, overload

import numpy as np
from numpy.typing import ArrayLike

CONCERT_A_HZ = 440.0


def midi_to_hz(pitch: ArrayLike, tuning_hz: float = CONCERT_A_HZ) -> np.ndarray:
    return tuning_hz * 2.0 ** ((np.asarray(pitch, dtype=float) - 69.0) / 12.0)


def hz_to_midi(hz: ArrayLike, tuning_hz: float = CONCERT_A_HZ) -> np.ndarray:
    return 69.0 + 12.0 * np.log2(np.asarray(hz, dtype=float) / tuning_hz)


def named_pitch(letter: str, sharps: int, octave: int) -> int:
    """C4 is 60, and flats count as negative sharps."""
    return 12 * (octave + 1) + "C D EF G A B".index(letter.upper()) + sharps


class Note(NamedTuple):
    onset_s: float
    offset_s: float
    pitch: float
    velocity: int = 0
    instrument: int = 0


class Notes:
    """Notes in order of onset, then pitch. Iterate for `Note`s, or read a field as an array."""

    def __init__(self, rows: np.ndarray | Sequence[Sequence[float]] = ()) -> None:
        """Take rows of onset, offset and pitch, optionally followed by velocity and instrument."""
        table = np.zeros((len(rows), len(Note._fields)))
        if len(rows):
            given = np.asarray(rows, dtype=float)
            table[:, : given.shape[1]] = given
        self.table: np.ndarray = table[np.lexsort((table[:, 2], table[:, 0]))]

    @classmethod
    def from_columns(cls, *columns: ArrayLike) -> "Notes":
        return cls(np.stack(np.broadcast_arrays(*columns), axis=1))

    @classmethod
    def join(cls, parts: Iterable["Notes"]) -> "Notes":
        return cls(np.concatenate([cls().table, *(part.table for part in parts)]))

    @property
    def onset_s(self) -> np.ndarray:
        return self.table[:, 0]

    @property
    def offset_s(self) -> np.ndarray:
        return self.table[:, 1]

    @property
    def pitch(self) -> np.ndarray:
        return self.table[:, 2]

    @property
    def velocity(self) -> np.ndarray:
        return self.table[:, 3]

    @property
    def instrument(self) -> np.ndarray:
        return self.table[:, 4]

    @property
    def duration_s(self) -> np.ndarray:
        return self.offset_s - self.onset_s

    @property
    def end_s(self) -> float:
        return float(self.offset_s.max(initial=0.0))

    def replace(self, **fields: ArrayLike) -> "Notes":
        table = self.table.copy()
        for name, values in fields.items():
            table[:, Note._fields.index(name)] = values
        return Notes(table)

    def excerpt(self, start_s: float, stop_s: float, stretch: float = 1.0) -> "Notes":
        """The notes that sound between two times, uncut, on a clock that starts at the first and is stretched."""
        table = self.table[(self.onset_s < stop_s) & (self.offset_s > start_s)]
        table[:, :2] = (table[:, :2] - start_s) * stretch
        return Notes(table)

    def clip(self, stop_s: float) -> "Notes":
        """The notes cut to lie between 0 and `stop_s`, without those that then have no length."""
        table = self.table.copy()
        table[:, :2] = table[:, :2].clip(0.0, stop_s)
        return Notes(table[table[:, 1] > table[:, 0]])

    def next_onset_s(self) -> np.ndarray:
        """When each note's pitch is next struck; infinity if it never is."""
        order = np.argsort(self.pitch, kind="stable")
        repeated = self.pitch[order[:-1]] == self.pitch[order[1:]]
        times = np.full(len(self), np.inf)
        times[order[:-1][repeated]] = self.onset_s[order[1:][repeated]]
        return times

    def sustained(self, down_s: np.ndarray, up_s: np.ndarray) -> "Notes":
        """Notes released while the pedal is down last until it rises or their key is struck again."""
        if not len(down_s):
            return self
        press = np.searchsorted(down_s, self.offset_s, side="right") - 1
        held_until = np.minimum(np.where(press >= 0, up_s[press], 0.0), self.next_onset_s())
        return self.replace(offset_s=np.maximum(self.offset_s, held_until))

    def digest(self) -> str:
        """A hash of all that the notes hold, to a tenth of a millisecond or a hundredth of a cent."""
        return hashlib.sha256(np.rint(self.table * 1e4).astype("<i8").tobytes()).hexdigest()

    def __len__(self) -> int:
        return len(self.table)

    def __iter__(self) -> Iterator[Note]:
        return (self[index] for index in range(len(self)))

    @overload
    def __getitem__(self, index: int) -> Note: ...
    @overload
    def __getitem__(self, index: slice | np.ndarray) -> "Notes": ...
    def __getitem__(self, index: Any) -> "Note | Notes":
        rows = self.table[index]
        if rows.ndim == 2:
            return Notes(rows)
        onset_s, offset_s, pitch, velocity, instrument = rows.tolist()
        return Note(onset_s, offset_s, int(pitch) if pitch.is_integer() else pitch, round(velocity), int(instrument))

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Notes) and np.array_equal(self.table, other.table)

    def __repr__(self) -> str:
        return f"<{len(self)} notes, ending at {self.end_s:.2f} s>"
