"""Pitched notes, as they sound.

Velocities run from 1 to 127, instruments are General MIDI programs counted from 1, and parts count from 1 in
`Performance.parts`. In all three, 0 means unknown.
"""

from collections.abc import Iterator
from typing import Any, NamedTuple, overload

import numpy as np

from amt.errors import AmtError
from amt.music.instruments import first_alike
from amt.music.table import Column, Table


class Note(NamedTuple):
    onset_s: float
    offset_s: float
    pitch: float
    velocity: int = 0
    instrument: int = 0


class Notes(Table):
    """Notes in order of onset, then pitch. Iterate for `Note`s, or read a column as an array."""

    onset_s = Column()
    offset_s = Column()
    """When the sound ends, which under a pedal is later than `release_s`."""
    pitch = Column()
    """The MIDI number that is heard, which may be fractional."""
    velocity = Column(0, lowest=0, highest=127)
    instrument = Column(0, lowest=0, highest=128, whole=True)
    part = Column(0, lowest=0, highest=65535, whole=True)
    release_s = Column(lambda notes: notes.offset_s)
    """When the key rises."""
    cents = Column(lambda notes: 100 * (notes.pitch - np.rint(notes.pitch)))
    """How far the pitch lies from the key that is played. A bend can take it past the next key."""

    @property
    def key(self) -> np.ndarray:
        return np.rint(self.pitch - self.cents / 100).astype(int)

    @property
    def player(self) -> np.ndarray:
        """The part or, where that is unknown, a negative number for each instrument. 0 where both are unknown."""
        return np.where(self.part > 0, self.part, -first_alike(self.instrument))

    @property
    def unison(self) -> np.ndarray:
        """A rising number from 0, which is the same for notes that start together on one pitch."""
        is_new = (np.diff(self.onset_s, prepend=-np.inf) != 0) | (np.diff(self.pitch, prepend=-np.inf) != 0)
        return np.cumsum(is_new) - 1

    @property
    def duration_s(self) -> np.ndarray:
        return self.offset_s - self.onset_s

    @property
    def end_s(self) -> float:
        return float(self.offset_s.max(initial=0.0))

    def between(self, start_s: float, stop_s: float) -> Notes:
        """The notes that sound at some time between the two."""
        begun = self.onset_s.searchsorted(stop_s)
        sounding = np.flatnonzero(self.offset_s[:begun] > start_s)
        return self._unchecked({name: values[sounding] for name, values in self.columns.items()})

    def among(self, others: Notes) -> np.ndarray:
        """Whether one of the others starts with each note, on its pitch."""
        return np.isin(self.onset_s + 1j * self.pitch, others.onset_s + 1j * others.pitch)

    def transposed(self, semitones: int) -> Notes:
        return self._unchecked(self.columns | {"pitch": self.pitch + semitones})

    def clip(self, stop_s: float) -> Notes:
        """The notes cut to lie between 0 and `stop_s`, without those that then have no length."""
        times = {name: values.clip(0.0, stop_s) for name, values in self.columns.items() if name.endswith("_s")}
        notes = self.replace(**times)
        return notes[notes.offset_s > notes.onset_s]

    def without_unisons(self) -> Notes:
        """As one player would play them: of the notes in a unison, the longest."""
        unison = self.unison
        longest_first = np.lexsort((-self.offset_s, unison))
        return self.select(longest_first[np.diff(unison, prepend=-1) > 0])

    def next_onset_s(self) -> np.ndarray:
        """When each note's key is next struck; infinity if it never is."""
        key = self.key
        order = np.argsort(key, kind="stable")
        repeated = key[order[:-1]] == key[order[1:]]
        times_s = np.full(len(self), np.inf)
        times_s[order[:-1][repeated]] = self.onset_s[order[1:][repeated]]
        return times_s

    def sustained(self, down_s: np.ndarray, up_s: np.ndarray) -> Notes:
        """Notes released while the pedal is down sound until it rises or their key is struck again."""
        if not len(down_s):
            return self
        press = np.searchsorted(down_s, self.release_s, side="right") - 1
        held_until_s = np.minimum(np.where(press >= 0, up_s[press], 0.0), self.next_onset_s())
        return self.replace(offset_s=np.maximum(self.offset_s, held_until_s), release_s=self.release_s)

    def __iter__(self) -> Iterator[Note]:
        columns = (getattr(self, name).tolist() for name in Note._fields)
        for onset_s, offset_s, pitch, velocity, instrument in zip(*columns, strict=True):
            yield Note(onset_s, offset_s, int(pitch) if pitch.is_integer() else pitch, round(velocity), instrument)

    @overload
    def __getitem__(self, index: int) -> Note: ...
    @overload
    def __getitem__(self, index: slice | np.ndarray) -> Notes: ...
    def __getitem__(self, index: Any) -> Note | Notes:
        if isinstance(index, int | np.integer):
            return next(iter(self._unchecked({name: values[[int(index)]] for name, values in self.columns.items()})))
        return self.select(index)

    def __repr__(self) -> str:
        return f"<{len(self)} notes, ending at {self.end_s:.2f} s>"

    def _order(self) -> np.ndarray:
        return np.lexsort((self.pitch, self.onset_s))

    def _check(self) -> None:
        if not np.isfinite(self.pitch).all():
            raise AmtError("a note's pitch must be finite")
        backwards = (self.release_s < self.onset_s) | (self.offset_s < self.release_s)
        if backwards.any():
            onset_s = self.onset_s[backwards][0]
            raise AmtError(f"the note at {onset_s:g} s must start, be released and end, in that order")
