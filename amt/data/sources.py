"""From `data` settings to pieces."""

from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from typing import Any

from amt.data.pieces import SPLITS, Piece, uniquely_named
from amt.data.splits import complete_splits, in_split
from amt.errors import AmtError
from amt.runtime import registry
from amt.settings import Count, Positive, WithOptions


@dataclass(frozen=True)
class DataSettings(WithOptions):
    name: str
    options: dict[str, Any] = field(default_factory=dict)
    """The data set's own keys, such as `root`."""
    cache_dir: str | None = None
    weight: Positive = 1.0
    """Its share of a mix."""
    epoch_steps: Count = 1000
    default_limit: dict[str, Any] = field(default_factory=dict)
    """The trainer's limits where none is given."""


@dataclass(frozen=True)
class Source:
    listed: list[Piece]
    """All pieces, the withdrawn ones too."""
    weight: float

    @property
    def pieces(self) -> list[Piece]:
        return [piece for piece in self.listed if not piece.withdrawn]


def load_pieces(data: DataSettings) -> list[Piece]:
    return Source(_listed(data, "data"), data.weight).pieces


def training_sources(data: DataSettings, mix: Mapping[str, DataSettings]) -> list[Source]:
    """The main data set, which must have all three splits, and then the training pieces of those mixed into it."""
    main = Source(complete_splits(_listed(data, "data")), data.weight)
    for split in SPLITS:
        in_split(main.pieces, split)
    held_out = {piece.work for piece in main.pieces if piece.split != "train" and not piece.generated}
    sources = [main]
    for name, mixed in mix.items():
        pieces = [piece for piece in _listed(mixed, f"mix.{name}") if piece.work not in held_out]
        pieces = [replace(piece, split=piece.split or "train") for piece in pieces]
        sources.append(Source(in_split(pieces, "train"), mixed.weight))
    return sources


def _listed(data: DataSettings, key: str) -> list[Piece]:
    try:
        return uniquely_named(list(registry.build("data", {"name": data.name, **data.options}, key=key)))
    except AmtError as error:
        raise error.naming({option: f"{key}.{option}" for option in data.options}) from error
