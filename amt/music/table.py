"""Tables of events, with named and checked columns. Notes, drum hits, beats and the rest are each one of these.

A table is not changed once it is made. Its rows are in order of time, which is its first column, and every column
whose name ends in `_s` holds seconds from the start of the audio.
"""

import hashlib
from collections.abc import Callable, Iterable, Sequence
from typing import Any, ClassVar, Self

import numpy as np
from numpy.typing import ArrayLike

from amt.errors import AmtError


class Column:
    """Reads as an array. One with a `default`, a number or a function of its table, may be left out."""

    def __init__(
        self,
        default: float | Callable[[Any], np.ndarray] | None = None,
        lowest: float = -np.inf,
        highest: float = np.inf,
        whole: bool = False,
    ) -> None:
        self.default = default
        self.lowest = lowest
        self.highest = highest
        self.whole = whole

    def __set_name__(self, owner: type, name: str) -> None:
        self.name = name

    def __get__(self, table: Table, owner: type) -> np.ndarray:
        if self.name in table.columns:
            return table.columns[self.name]
        if callable(self.default):
            return self.default(table)
        return np.full(len(table), self.default, int if self.whole else float)

    def checked(self, values: np.ndarray) -> np.ndarray:
        right = (values >= self.lowest) & (values <= self.highest)  # which NaN is not
        if self.whole:
            right &= values == np.rint(values)
        if not right.all():
            kind = "a whole number" if self.whole else "a number"
            limits = f" from {self.lowest:g} to {self.highest:g}" if np.isfinite(self.highest) else ""
            raise AmtError(f"{self.name} must be {kind}{limits}, not {values[~right][0]:g}")
        return values.astype(int) if self.whole else values


class Table:
    """Make one from rows, whose values are in the order of the columns, or with `from_columns`."""

    COLUMNS: ClassVar[dict[str, Column]]
    columns: dict[str, np.ndarray]
    """The columns that were given, by name."""

    def __init_subclass__(cls) -> None:
        cls.COLUMNS = {name: value for name, value in vars(cls).items() if isinstance(value, Column)}

    def __init__(self, rows: np.ndarray | Sequence[Sequence[float]] = ()) -> None:
        values: Any = np.asarray(rows, dtype=float).T if len(rows) else [[]] * len(self._required())
        self._fill(self._by_name(values))

    @classmethod
    def from_columns(cls, *in_order: ArrayLike, **by_name: ArrayLike) -> Self:
        """A single number serves for all rows."""
        table = cls.__new__(cls)
        table._fill(cls._by_name(in_order) | by_name)
        return table

    @classmethod
    def join(cls, tables: Iterable[Self]) -> Self:
        tables = list(tables) or [cls()]
        names = {name for table in tables for name in table.columns}
        return cls.from_columns(**{name: np.concatenate([getattr(one, name) for one in tables]) for name in names})

    def replace(self, **columns: ArrayLike) -> Self:
        return self.from_columns(**self.columns | columns)

    def select(self, rows: slice | np.ndarray) -> Self:
        """By a slice, a mask or indices. The rows stay in order of time."""
        kept = np.sort(np.arange(len(self))[rows])
        return self._unchecked({name: values[kept] for name, values in self.columns.items()})

    def between(self, start_s: float, stop_s: float) -> Self:
        """The rows that bear on a stretch of time: here, the events in it and the last one before it."""
        first, last = np.searchsorted(self._times_s(), [start_s, stop_s])
        return self.select(slice(max(first - 1, 0), last))

    def retimed(self, origin_s: float, stretch: float = 1.0, start_s: float = 0.0) -> Self:
        """On a clock that reads `start_s` at `origin_s`, and on which everything lasts `stretch` times as long."""
        return self.warped(lambda time_s: (time_s - origin_s) * stretch + start_s)

    def warped(self, clock: Callable[[np.ndarray], np.ndarray]) -> Self:
        """With every time as another clock reads it, which must not run backwards."""
        moved = {name: clock(values) for name, values in self.columns.items() if name.endswith("_s")}
        return self._unchecked(self.columns | moved)

    def transposed(self, semitones: int) -> Self:
        """Most events have no pitch to move."""
        return self

    def excerpt(self, start_s: float, stop_s: float, stretch: float = 1.0) -> Self:
        """The rows `between` two times, uncut, on a clock that starts at the first and is stretched."""
        return self.between(start_s, stop_s).retimed(start_s, stretch)

    def digest(self) -> str:
        """A hash of every column, to four decimals."""
        values = np.stack([getattr(self, name) for name in self.COLUMNS])
        return hashlib.sha256((np.round(values, 4) + 0.0).astype("<f8").tobytes()).hexdigest()  # without -0.0

    def __len__(self) -> int:
        return len(self._times_s())

    def __eq__(self, other: object) -> bool:
        if type(other) is not type(self):
            return False
        return all(np.array_equal(getattr(self, name), getattr(other, name)) for name in self.COLUMNS)

    def __repr__(self) -> str:
        return f"<{len(self)} {type(self).__name__.lower()}>"

    def _order(self) -> np.ndarray:
        return np.argsort(self._times_s(), kind="stable")

    def _check(self) -> None:
        """Refuse rows whose columns do not fit each other."""

    def _times_s(self) -> np.ndarray:
        return self.columns[next(iter(self.COLUMNS))]

    def _fill(self, given: dict[str, Any]) -> None:
        if not set(self._required()) <= given.keys() <= self.COLUMNS.keys():
            raise AmtError(f"{type(self).__name__} need {', '.join(self._required())} of {', '.join(self.COLUMNS)}")
        names = [name for name in self.COLUMNS if name in given]
        arrays = np.broadcast_arrays(*(np.array(given[name], dtype=float, copy=None, ndmin=1) for name in names))
        self.columns = {name: self.COLUMNS[name].checked(values) for name, values in zip(names, arrays, strict=True)}
        order = self._order()
        self.columns = {name: values[order] for name, values in self.columns.items()}
        self._check()

    @classmethod
    def _unchecked(cls, columns: dict[str, np.ndarray]) -> Self:
        table = cls.__new__(cls)
        table.columns = columns
        return table

    @classmethod
    def _required(cls) -> list[str]:
        return [name for name, column in cls.COLUMNS.items() if column.default is None]

    @classmethod
    def _by_name(cls, columns: Any) -> dict[str, Any]:
        if len(columns) > len(cls.COLUMNS):
            raise AmtError(f"{cls.__name__} have only the columns {', '.join(cls.COLUMNS)}")
        return dict(zip(cls.COLUMNS, columns, strict=False))
