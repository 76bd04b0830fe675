"""What a performance holds beside its notes. A `part` counts from 1 in `Performance.parts`, and 0 means all of them.

Bends, tempos, metres and keys each hold from their time until the next one's.
"""

from collections import defaultdict
from collections.abc import Iterable, Iterator

import numpy as np

from amt.errors import AmtError
from amt.music.signatures import Key, Metre
from amt.music.table import Column, Table

SUSTAIN = 64
SOSTENUTO = 66
SOFT = 67

DRUMS = {
    "kick": (36, 35),
    "snare": (38, 37, 40),
    "hi-hat": (42, 44, 46),
    "tom": (47, 41, 43, 45, 48, 50),
    "cymbal": (49, 51, 52, 53, 55, 57, 59),
}
"""The General MIDI keys of each kind of drum that is transcribed and scored. The first stands for the kind."""


class Hits(Table):
    """Drum hits. They are not notes: `key` names a General MIDI drum and not a pitch."""

    time_s = Column()
    key = Column(lowest=0, highest=127, whole=True)
    velocity = Column(0, lowest=0, highest=127)

    def between(self, start_s: float, stop_s: float) -> Hits:
        return self.select(slice(*np.searchsorted(self.time_s, [start_s, stop_s])))

    @property
    def kind(self) -> np.ndarray:
        """Each hit's index in `DRUMS`, or -1 for other percussion."""
        kinds = np.full(128, -1)
        for index, keys in enumerate(DRUMS.values()):
            kinds[list(keys)] = index
        return kinds[self.key]


class Pedals(Table):
    """Each press of a pedal, which is named by its MIDI controller."""

    down_s = Column()
    up_s = Column()
    part = Column(0, lowest=0, highest=65535, whole=True)
    controller = Column(SUSTAIN, lowest=SUSTAIN, highest=SOFT, whole=True)

    def between(self, start_s: float, stop_s: float) -> Pedals:
        return self.select((self.down_s < stop_s) & (self.up_s > start_s))

    def _check(self) -> None:
        if (self.up_s < self.down_s).any():
            raise AmtError("a pedal cannot rise before it is pressed")


class Bends(Table):
    """The course of a part's pitch, in semitones from the keys that it plays."""

    time_s = Column()
    semitones = Column(lowest=-256, highest=256)
    part = Column(0, lowest=0, highest=65535, whole=True)

    def between(self, start_s: float, stop_s: float) -> Bends:
        """With each part's last bend before the start."""
        first, last = np.searchsorted(self.time_s, [start_s, stop_s])
        _, from_end = np.unique(self.part[:first][::-1], return_index=True)
        return self.select(np.append(first - 1 - from_end, np.arange(first, last)))


class Beats(Table):
    time_s = Column()
    place = Column(0, lowest=0, highest=255, whole=True)
    """In the bar, where 1 is the downbeat and 0 is unknown."""

    @property
    def downbeats_s(self) -> np.ndarray:
        return self.time_s[self.place == 1]

    @property
    def per_minute(self) -> float:
        """The median tempo of two or more beats."""
        return 60 / float(np.median(np.diff(np.unique(self.time_s))))


class Tempos(Table):
    """A sequencer's tempo map. It need not be the music's: that is what `Beats` are."""

    time_s = Column()
    quarters_per_minute = Column(lowest=1e-3, highest=1e8)


class Metres(Table):
    time_s = Column()
    numerator = Column(lowest=1, highest=255, whole=True)
    denominator = Column(lowest=1, highest=256, whole=True)

    def longest(self, end_s: float) -> Metre:
        """The one that holds for most of the time up to `end_s`."""
        return _longest(self, self.time_s, end_s)

    def __iter__(self) -> Iterator[Metre]:
        return zip(self.numerator.tolist(), self.denominator.tolist(), strict=True)


class Keys(Table):
    time_s = Column()
    sharps = Column(lowest=-7, highest=7, whole=True)
    """In the key signature, where flats count as negative."""
    minor = Column(0, lowest=0, highest=1, whole=True)

    @property
    def tonic(self) -> np.ndarray:
        """As a pitch class, where C is 0."""
        return np.array([key.tonic for key in self], dtype=int)

    def longest(self, end_s: float) -> Key:
        """The one that holds for most of the time up to `end_s`."""
        return _longest(self, self.time_s, end_s)

    def transposed(self, semitones: int) -> Keys:
        return self.replace(sharps=(self.sharps + 7 * semitones + 5) % 12 - 5) if semitones % 12 else self

    def __iter__(self) -> Iterator[Key]:
        return map(Key, self.sharps.tolist(), self.minor.astype(bool).tolist())


def _longest[Value](values: Iterable[Value], starts_s: np.ndarray, end_s: float) -> Value:
    totals_s: dict[Value, float] = defaultdict(float)
    for value, length_s in zip(values, np.diff(starts_s, append=max(end_s, starts_s[-1])), strict=True):
        totals_s[value] += length_s
    return max(totals_s, key=totals_s.__getitem__)
