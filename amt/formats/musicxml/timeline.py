"""What all parts share: where the bars lie, in quarter notes from the start, and when that is in seconds."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from amt.errors import AmtError
from amt.formats.musicxml.part import Head, Mark, PartReader
from amt.music.events import Beats, Keys, Metres, Tempos
from amt.music.signatures import beats_in_bar

_DEFAULT_QUARTERS_PER_MINUTE = 120.0
_MAX_BEATS = 1_000_000
_TOLERANCE = 1e-3


class Timeline:
    """A bar lasts as long as its fullest part. Where parts differ in metre or key, the first one's holds."""

    def __init__(self, parts: Sequence[PartReader]) -> None:
        self._metres = next((part.metres for part in parts if part.metres), {})
        self._keys = next((part.keys for part in parts if part.keys), {})
        self._lengths = np.zeros(max((len(part.bar_lengths) for part in parts), default=0))
        for part in parts:
            own = self._lengths[: len(part.bar_lengths)]
            np.maximum(own, part.bar_lengths, out=own)
        self._metre_of_bar: list[tuple[int, int] | None] = []
        metre = None
        for bar, length in enumerate(self._lengths):
            metre = self._metres.get(bar, metre)
            self._metre_of_bar.append(metre)
            if metre and not length:
                self._lengths[bar] = 4 * metre[0] / metre[1]
        lead_in = -min((head.position for part in parts for head in part.heads if head.bar == 0), default=0.0)
        self._starts = max(lead_in, 0.0) + np.append(0.0, np.cumsum(self._lengths))

        marks = [mark for part in parts for mark in part.tempos]
        stated = dict(zip(self.quarters(marks).tolist(), (mark.value for mark in marks), strict=True))
        self._has_tempo = bool(stated)
        first = stated[min(stated)] if stated else _DEFAULT_QUARTERS_PER_MINUTE
        self._changes, self._tempos = np.array(sorted(({0.0: first} | stated).items())).T
        self._changes_s = np.append(0.0, np.cumsum(np.diff(self._changes) * 60 / self._tempos[:-1]))

    @property
    def end(self) -> float:
        return float(self._starts[-1])

    def quarters(self, events: Sequence[Head | Mark]) -> np.ndarray:
        """Rounded, so that sums of triplets meet."""
        bars = np.array([event.bar for event in events], dtype=int)
        return (self._starts[bars] + [event.position for event in events]).round(9).clip(min=0)

    def seconds(self, quarters: ArrayLike) -> np.ndarray:
        tempo = (np.searchsorted(self._changes, quarters, side="right") - 1).clip(min=0)
        return self._changes_s[tempo] + (quarters - self._changes[tempo]) * 60 / self._tempos[tempo]

    def tempos(self) -> Tempos | None:
        return Tempos.from_columns(self._changes_s, self._tempos) if self._has_tempo else None

    def metres(self) -> Metres | None:
        return Metres(self._timed(self._metres)) or None

    def keys(self) -> Keys | None:
        return Keys(self._timed(self._keys)) or None

    def beats(self) -> Beats | None:
        """A short bar is an upbeat if it is the first, or if it completes the short bar before it."""
        quarters: list[float] = []
        places: list[int] = []
        unfinished = 0.0
        for bar, (metre, length) in enumerate(zip(self._metre_of_bar, self._lengths.tolist(), strict=True)):
            if metre is None:
                continue
            whole = 4 * metre[0] / metre[1]
            count = beats_in_bar(metre[0])
            is_upbeat = bar == 0 or abs(unfinished + length - whole) < _TOLERANCE
            missing = max(whole - length, 0.0) if is_upbeat else 0.0
            unfinished = 0.0 if is_upbeat else length
            first, stop = np.ceil((np.array([missing, missing + length]) - _TOLERANCE) * count / whole)
            if len(places) + stop - first > _MAX_BEATS:
                raise AmtError(f"has more than the limit of {_MAX_BEATS:,} beats")
            numbers = np.arange(int(first), int(stop))
            quarters += (self._starts[bar] + numbers * whole / count - missing).tolist()
            places += (numbers % count + 1).tolist()
        return Beats.from_columns(self.seconds(np.round(quarters, 9)), places) or None

    def _timed(self, by_bar: Mapping[int, tuple[Any, ...]]) -> list[tuple[float, ...]]:
        return [(float(self.seconds(self._starts[bar])) if bar else 0.0, *values) for bar, values in by_bar.items()]
