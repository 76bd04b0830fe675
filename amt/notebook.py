"""Loading a data set from Python, with the names and defaults that it has on the command line."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any

from amt.cli.config import Configs
from amt.data.cache import Cache, cache_folder
from amt.data.excerpts import Excerpts
from amt.data.pieces import SPLITS
from amt.data.sources import DataSettings, load_pieces, with_note_labels
from amt.data.splits import complete_splits, in_split
from amt.errors import AmtError
from amt.inference.scorer import Signature
from amt.models.base import Network
from amt.runtime import registry
from amt.settings import convert


def load_data(
    name: str,
    root: str | Path | None = None,
    *,
    split: str = "all",
    excerpt_s: float | None = None,
    sample_rate: int = 16000,
    hop_samples: int = 512,
    heads: Sequence[str] = ("frame", "onset"),
    code: str | Path | None = None,
    **settings: Any,
) -> Excerpts:
    """The data set `data=name` as a torch `Dataset`, with targets over the piano's 88 keys.

    `split` is `train`, `valid` or `test`, as training divides it, or `all`. `settings` are its other `data.*` keys.
    """
    if split not in (*SPLITS, "all"):
        raise AmtError(f"split must be train, valid, test or all, not {split}")
    if (excerpt_s is not None and excerpt_s <= 0) or min(sample_rate, hop_samples) < 1:
        raise AmtError("excerpt_s, sample_rate and hop_samples must be above 0")
    defaults = Configs(code=str(code) if code else None).compose("inspect", [f"data={name}"])["data"]
    data = convert(DataSettings, defaults | ({"root": root} if root else {}) | settings)
    pieces = load_pieces(data)
    if split != "all":
        pieces = in_split(complete_splits(pieces), split)
    outputs = [registry.lookup("heads", head)(head) for head in heads]
    if any("notes" in head.needs for head in outputs):
        pieces = with_note_labels(pieces, "data")
    signature = Signature(
        sample_rate=sample_rate,
        hop_samples=hop_samples,
        lowest_pitch=Network.pitches[0],
        highest_pitch=Network.pitches[-1],
        heads=tuple(head.name for head in outputs if head.axis == "pitches"),
        past_frames=0,
        future_frames=0,
        streams=False,
        other_heads={head.name: head.width(Network.pitches) for head in outputs if head.axis != "pitches"},
    )
    return Excerpts(pieces, Cache(cache_folder(data.cache_dir), sample_rate), outputs, signature, excerpt_s)
