"""From `data` settings to pieces."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field, replace
from typing import Any

from amt.data.fingerprints import same_audio
from amt.data.pieces import SPLITS, Piece, uniquely_named
from amt.data.splits import bundles, complete_splits, folded, in_split
from amt.errors import AmtError, Setting
from amt.runtime import registry
from amt.settings import Count, Positive, WithOptions, signature_of

# An experiment sets these for `data=rendered`, and they stay in its config when other data is chosen.
_RENDERING_KEYS = ("styles", "draw", "clips")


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
    folds: int | None = None
    fold: int | None = None
    """Which of the folds, from 0, is the test split."""
    keep_groups: bool | None = None
    """Whether the splits that we make keep each group together. By default a manifest's are, if there are enough."""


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


def training_sources(
    data: DataSettings, mix: Mapping[str, DataSettings], usable: Callable[[list[Piece], str], list[Piece]] | None = None
) -> list[Source]:
    """The main data set, which must have all three splits, and then the training pieces of those mixed into it.

    `usable` picks a set's pieces, given its config key. By default those whose notes are unknown are left out.
    """
    usable = usable or with_note_labels
    main = Source(usable(complete_splits(_listed(data, "data")), "data"), data.weight)
    for split in SPLITS:
        in_split(main.pieces, split)
    for first, copy in same_audio([piece for piece in main.pieces if piece.split != "test"]):
        if first.split != copy.split:
            print(f"{first.name} ({first.split}) and {copy.name} ({copy.split}): are the same audio in two splits")
    held_out = {piece.work for piece in main.pieces if piece.split != "train" and not piece.generated}
    sources = [main]
    for name, mixed in mix.items():
        pieces = usable(_listed(mixed, f"mix.{name}"), f"mix.{name}")
        pieces = [replace(piece, split=piece.split or "train") for piece in pieces if piece.work not in held_out]
        sources.append(Source(in_split(pieces, "train"), mixed.weight))
    return sources


def with_note_labels(pieces: list[Piece], key: str) -> list[Piece]:
    """A piece whose notes are unknown would teach silence."""
    unknown = [piece.name for piece in pieces if not piece.has_note_labels]
    if unknown and len(unknown) == len(pieces):
        raise AmtError(f"{key}: no piece has labelled notes to train on; {unknown[0]} has only beats, key or the like")
    if unknown:
        print(f"{len(unknown)} of {len(pieces)} pieces are left out, having no labelled notes; one is {unknown[0]}")
    return [piece for piece in pieces if piece.has_note_labels]


def _listed(data: DataSettings, key: str) -> list[Piece]:
    check_folds(data.folds, data.fold, key)
    try:
        pieces = _with_groups_kept(uniquely_named(_built(data, key)), data, key)
        if data.folds is None or data.fold is None:
            return pieces
        if any(piece.generated for piece in pieces):
            raise AmtError(Setting("folds"), f" divides recordings, and {data.name} is generated; choose other data")
        return folded(pieces, data.folds, data.fold)
    except AmtError as error:
        raise error.naming({name: f"{key}.{name}" for name in (*data.options, "folds", "fold")}) from error


def _built(data: DataSettings, key: str) -> list[Piece]:
    options = dict(data.options)
    if data.name == "synthetic" and options.pop("manifest", None):  # the default, where no data set was chosen
        raise AmtError(Setting("manifest"), " lists recordings of your own, so add data=folder")
    parameters = signature_of(registry.lookup("data", data.name)).parameters
    if "cache_dir" in parameters:
        options["cache_dir"] = data.cache_dir
    options = {name: value for name, value in options.items() if name in parameters or name not in _RENDERING_KEYS}
    return list(registry.build("data", {"name": data.name, **options}, key=key))


def check_folds(folds: int | None, fold: int | None, key: str = "data") -> None:
    if folds is None:
        if fold is not None:
            raise AmtError(f"{key}.fold={fold} needs {key}.folds, the number of folds")
    elif folds < 2:
        raise AmtError(f"{key}.folds must be at least 2, not {folds}")
    elif fold is None:
        raise AmtError(f"{key}.folds={folds} needs {key}.fold, the one to test on, from 0 to {folds - 1}")
    elif fold not in range(folds):
        raise AmtError(f"{key}.fold={fold} is out of range; the {folds} folds are 0 to {folds - 1}")


def _with_groups_kept(pieces: list[Piece], data: DataSettings, key: str) -> list[Piece]:
    keep = data.keep_groups
    if keep is None and any(piece.keep_group for piece in pieces) and not _has_enough_groups(pieces, data.folds):
        print(f"The groups are too few to keep each in one split, so they are divided, as by {key}.keep_groups=false")
        keep = False
    return pieces if keep is None else [replace(piece, keep_group=keep) for piece in pieces]


def _has_enough_groups(pieces: list[Piece], folds: int | None) -> bool:
    """For all the splits that are still to be made. Of two folds, one must hold both training and validation."""
    if folds:
        return len(set(bundles(pieces).values())) >= (4 if folds == 2 else folds)
    missing = {"valid", "test"} - {piece.split for piece in pieces}
    undivided = [piece for piece in pieces if piece.split in (None, "train")]
    return not undivided or len(set(bundles(undivided).values())) > len(missing)
