"""From a `data` config to pieces."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from typing import Any

from amt import registry
from amt.data.pieces import Piece, complete_splits, in_split, uniquely_named
from amt.errors import AmtError

RUN_KEYS = ("cache_dir", "default_limit", "epoch_steps")
"""Keys of a data config that concern the run, and not which pieces there are."""


@dataclass(frozen=True)
class Source:
    pieces: list[Piece]
    weight: float


def load_pieces(config: Mapping[str, Any]) -> list[Piece]:
    settings = {key: value for key, value in config.items() if key not in (*RUN_KEYS, "weight")}
    return uniquely_named(registry.build("data", settings))


def training_sources(data: Mapping[str, Any], mix: Mapping[str, Mapping[str, Any]]) -> list[Source]:
    """The main data set, which must have all three splits, and then those mixed into its training split."""
    sources: list[Source] = []
    for key, config in (("data", data), *((f"mix.{name}", config) for name, config in mix.items())):
        weight = config.get("weight", 1.0)
        if not isinstance(weight, int | float) or weight <= 0:
            raise AmtError(f"{key}.weight must be a number above 0, not {weight}")
        pieces = load_pieces(config)
        if not sources:
            pieces = complete_splits(pieces)
            for split in ("train", "valid", "test"):
                in_split(pieces, split)
        else:
            held = {piece.work for piece in sources[0].pieces if piece.split != "train" and not piece.duration_s}
            pieces = in_split(
                [replace(piece, split=piece.split or "train") for piece in pieces if piece.work not in held], "train"
            )
        sources.append(Source(pieces, weight))
    return sources
