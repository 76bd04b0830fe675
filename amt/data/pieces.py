"""A piece is a recording with its notes; this module also names pieces and splits them."""

import hashlib
import os
from collections import Counter
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path

from amt.audio import Audio
from amt.errors import AmtError
from amt.folders import user_path
from amt.formats import read_notes
from amt.naming import output_names
from amt.notes import Notes

SPLITS = ("train", "valid", "test")
SPLIT_NAMES = {
    "train": "train",
    "training": "train",
    "valid": "valid",
    "val": "valid",
    "validation": "valid",
    "test": "test",
    "testing": "test",
}
"""What people call each split."""


@dataclass(frozen=True)
class Piece:
    name: str
    group: str
    split: str | None
    """One of `SPLITS`, or None in a data set that has no splits of its own."""
    audio: Callable[[], Audio]
    notes: Callable[[], Notes]
    audio_key: str
    """Changes whenever the audio does; likewise `notes_key`."""
    notes_key: str
    work: str
    """The music played. The splits that we make keep all recordings of a work together."""
    duration_s: float | None = None
    """Known for generated pieces, which are then made only when first needed."""
    variation: Callable[[int], tuple[Audio, Notes]] | None = None
    """In endless data: makes a new recording for each excerpt, from a number. These are not cached."""
    label_files: tuple[Path, ...] = ()
    withdrawn: bool = False
    """Its labels are known to be wrong, so it is listed but never used."""

    def __post_init__(self) -> None:
        if self.split is not None:
            if str(self.split).lower() not in SPLIT_NAMES:
                raise AmtError(f"{self.name}: its split must be train, valid or test, not {self.split!r}")
            object.__setattr__(self, "split", SPLIT_NAMES[self.split.lower()])

    @property
    def generated(self) -> bool:
        return self.duration_s is not None


def file_piece(
    audio: Path,
    labels: Path | Sequence[Path],
    split: str | None = None,
    group: str | None = None,
    work: str | None = None,
    read: Callable[[Path], Notes] = read_notes,
) -> Piece:
    """A piece from an audio file and its label files. Its group is its folder unless one is given."""
    files = [labels] if isinstance(labels, Path) else list(labels)
    if not files or not all(path.is_file() for path in files):
        raise AmtError(f"{audio}: has no labels" + "".join(f"; expected {path}" for path in files[:1]))
    reader = f"{read.func.__name__}{read.keywords}" if isinstance(read, partial) else read.__name__
    notes_key = " ".join([reader, *map(file_key, files)])
    group = group or audio.absolute().parent.name
    return Piece(
        name=audio.stem,
        group=group,
        split=split,
        audio=partial(Path, audio),
        notes=partial(_read_all, read, files),
        audio_key=file_key(audio),
        notes_key=notes_key,
        work=work or audio.stem,
        label_files=tuple(files),
    )


def _read_all(read: Callable[[Path], Notes], files: list[Path]) -> Notes:
    return Notes.join(map(read, files))


def file_key(path: Path) -> str:
    try:
        status = path.stat()
    except OSError as error:
        raise AmtError(f"{path}: cannot be read: {error.strerror}") from error
    return f"{path.resolve()} {status.st_size} {status.st_mtime_ns} {status.st_ctime_ns}"


def existing_root(root: str | None, name: str) -> Path:
    if root is None:
        raise AmtError(f"data={name} needs data.root=FOLDER; data/README.md says how to get the data")
    path = user_path(root)
    if not os.path.isdir(path):
        raise AmtError(f"{path}: data.root is not a folder")
    return path


def uniquely_named(pieces: list[Piece]) -> list[Piece]:
    """Where the names of files collide, their folders join them."""
    counts = Counter(piece.name.casefold() for piece in pieces)
    clashes = {
        i: path
        for i, piece in enumerate(pieces)
        if counts[piece.name.casefold()] > 1 and not piece.generated and isinstance(path := piece.audio(), Path)
    }
    names = dict(zip(clashes, output_names(list(clashes.values()), taken=counts), strict=True))
    return [replace(piece, name=names[index]) if index in names else piece for index, piece in enumerate(pieces)]


def held_out(works: Iterable[str], share: float) -> set[str]:
    """A share of the works, at least one if there are several. The choice depends on their names alone."""
    order = sorted(set(works), key=lambda work: hashlib.sha256(work.encode(errors="replace")).digest())
    return set(order[: min(max(round(share * len(order)), 1), max(len(order) - 1, 0))])


def complete_splits(pieces: list[Piece], share: float = 0.1) -> list[Piece]:
    """Take whichever of the test and validation splits is missing out of the training pieces, by work."""
    pieces = [replace(piece, split=piece.split or "train") for piece in pieces]
    for split in ("test", "valid"):
        if not any(piece.split == split for piece in pieces):
            works = held_out((piece.work for piece in pieces if piece.split == "train"), share)
            pieces = [
                replace(piece, split=split) if piece.split == "train" and piece.work in works else piece
                for piece in pieces
            ]
    return pieces


def in_split(pieces: list[Piece], split: str) -> list[Piece]:
    chosen = [piece for piece in pieces if piece.split == split]
    if not chosen:
        present = " and ".join(sorted({str(piece.split) for piece in pieces})) or "no"
        raise AmtError(f"the data set's {split} split is empty; it has only {present} pieces")
    return chosen
