"""From a `data` config to pieces."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from typing import Any

from amt.data.pieces import Piece, uniquely_named
from amt.data.splits import complete_splits, in_split
from amt.errors import AmtError
from amt.runtime import registry

RUN_KEYS = ("cache_dir", "default_limit", "epoch_steps")
"""Keys of a data config that concern the run, and not which pieces there are."""


@dataclass(frozen=True)
class Source:
    pieces: list[Piece]
    weight: float
    listed: list[Piece]
    """With the withdrawn ones too."""


def load_pieces(config: Mapping[str, Any]) -> list[Piece]:
    return _usable(_listed_pieces(config))


def _listed_pieces(config: Mapping[str, Any]) -> list[Piece]:
    settings = {key: value for key, value in config.items() if key not in (*RUN_KEYS, "weight")}
    return uniquely_named(registry.build("data", settings, key="data"))


def _usable(pieces: list[Piece]) -> list[Piece]:
    return [piece for piece in pieces if not piece.withdrawn]


def training_sources(data: Mapping[str, Any], mix: Mapping[str, Mapping[str, Any]]) -> list[Source]:
    """The main data set, which must have all three splits, and then those mixed into its training split."""
    sources: list[Source] = []
    for key, config in (("data", data), *((f"mix.{name}", config) for name, config in mix.items())):
        weight = config.get("weight", 1.0)
        if not isinstance(weight, int | float) or weight <= 0:
            raise AmtError(f"{key}.weight must be a number above 0, not {weight}")
        pieces = _listed_pieces(config)
        if not sources:
            pieces = complete_splits(pieces)
            for split in ("train", "valid", "test"):
                in_split(_usable(pieces), split)
        else:
            held = {piece.work for piece in sources[0].pieces if piece.split != "train" and not piece.generated}
            pieces = in_split(
                [replace(piece, split=piece.split or "train") for piece in pieces if piece.work not in held], "train"
            )
        sources.append(Source(_usable(pieces), weight, pieces))
    return sources
