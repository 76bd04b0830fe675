"""A piece is a recording with its labels. A data set is a list of pieces."""

import hashlib
import os
import re
from collections import Counter
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path

from amt.audio import Audio
from amt.data.labels import with_companions
from amt.errors import AmtError, Setting
from amt.files.folders import user_path
from amt.files.naming import output_names
from amt.formats import players_file, read_bytes, read_performance
from amt.music.notes import Notes
from amt.music.performance import Performance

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

GUITARSET_TAKE = re.compile(r"_(mic|mix|hex|hex_cln)$")

Reader = Callable[[Path], Performance | Notes]


@dataclass(frozen=True)
class Piece:
    name: str
    group: str
    split: str | None
    """One of `SPLITS`, or None in a data set that has no splits of its own."""
    audio: Callable[[], Audio]
    notes: Callable[[], Notes]
    audio_key: str
    """Names the audio in the cache, so it must change whenever the audio does."""
    notes_key: str | None
    """Likewise for the labels. With None they are not cached."""
    work: str
    """The music played. The splits that we make keep all recordings of a work together."""
    duration_s: float | None = None
    """Known for generated pieces, which are then made only when first needed."""
    variation: Callable[[int], tuple[Audio, Performance]] | None = None
    """In endless data: makes a new recording for each excerpt, from a number. These are not cached."""
    performance: Callable[[], Performance] | None = None
    """All of the labels, where they hold more than `notes`."""
    label_files: tuple[Path, ...] = ()
    withdrawn: bool = False
    """Its labels are known to be wrong, so it is listed but never used."""
    has_note_labels: bool = True
    """False where only its beats, key or the like are labelled. Its notes are then unknown, not absent."""
    keep_group: bool = False
    """The splits that we make keep its group together, as they do its work."""

    def __post_init__(self) -> None:
        if self.split is not None:
            if str(self.split).lower() not in SPLIT_NAMES:
                raise AmtError(f"{self.name}: its split must be train, valid or test, not {self.split!r}")
            object.__setattr__(self, "split", SPLIT_NAMES[self.split.lower()])

    @property
    def generated(self) -> bool:
        return self.duration_s is not None

    def labels(self) -> Performance:
        return self.performance() if self.performance else Performance(self.notes())


def notes_of(performance: Callable[[], Performance]) -> Callable[[], Notes]:
    """A piece's `notes`, given its `performance`."""
    return partial(_only_notes, performance)


def file_piece(
    audio: Path,
    labels: Path | Sequence[Path],
    split: str | None = None,
    group: str | None = None,
    work: str | None = None,
    read: Reader = read_performance,
    companions: Sequence[Path] = (),
) -> Piece:
    """A piece from an audio file and its files of notes. Its group is its folder unless one is given.

    `companions` are files of its beats, key, drum hits or pedal. With any of those, `labels` may be empty.
    """
    files = [labels] if isinstance(labels, Path) else list(labels)
    if not (files or companions) or not all(path.is_file() for path in files):
        raise AmtError(f"{audio}: has no labels" + "".join(f"; expected {path}" for path in files[:1]))
    performance = partial(_read_all, read, files, companions)
    return Piece(
        name=audio.stem,
        group=group or audio.absolute().parent.name,
        split=split,
        audio=partial(Path, audio),
        notes=notes_of(performance),
        audio_key=file_key(audio),
        notes_key=_labels_key(read, [*files, *companions]),
        work=work or audio.stem,
        performance=performance,
        label_files=(*files, *companions),
        has_note_labels=bool(files),
    )


class Works:
    """Tells which recordings are of one work, and names it for the first of them, by its path under `top`."""

    def __init__(self, top: Path) -> None:
        self._top = top
        self._by_file: dict[Path, str] = {}
        self._by_content: dict[tuple[str, bytes], str] = {}

    def of(self, audio: Path, labels: Sequence[Path]) -> str:
        """Those that share a label file are, and those with one stem and equal labels; not `mix.wav` in each folder."""
        if audio.stem.startswith("MAPS_MUS-"):
            return audio.stem.rpartition("_")[0]
        key = (GUITARSET_TAKE.sub("", audio.stem), hashlib.sha256(b"".join(map(read_bytes, labels))).digest())
        work = self._by_content.setdefault(key, audio.relative_to(self._top).with_suffix("").as_posix())
        return self._by_file.setdefault(labels[0], work)


def split_by_folder(audio: Path, top: Path) -> str | None:
    """The first folder on the way down from `top` that is named for a split."""
    folders = (name.lower() for name in audio.relative_to(top).parts[:-1])
    return next((name for name in folders if name in SPLIT_NAMES), None)


def file_key(path: Path) -> str:
    try:
        status = path.stat()
    except OSError as error:
        raise AmtError(f"{path}: cannot be read: {error.strerror}") from error
    return f"{path.resolve()} {status.st_size} {status.st_mtime_ns} {status.st_ctime_ns}"


def existing_root(root: str | Path | None, name: str) -> Path:
    if root is None:
        raise AmtError(f"data={name} needs ", Setting("root"), "=FOLDER; data/README.md says how to get the data")
    return existing_folder(root, "root")


def existing_folder(given: str | Path, setting: str) -> Path:
    path = user_path(given)
    if not os.path.isdir(path):
        raise AmtError(f"{path}: ", Setting(setting), " is not a folder")
    return path


def uniquely_named(pieces: list[Piece]) -> list[Piece]:
    """Where the names of files collide, their folders join them."""
    counts = Counter(piece.name.casefold() for piece in pieces)
    clashing = {}
    for index, piece in enumerate(pieces):
        if counts[piece.name.casefold()] > 1:
            audio = None if piece.generated else piece.audio()
            clashing[index] = audio if isinstance(audio, Path) else Path(f"{piece.name}.audio")
    names = dict(zip(clashing, output_names(list(clashing.values()), taken=counts), strict=True))
    return [replace(piece, name=names[index]) if index in names else piece for index, piece in enumerate(pieces)]


def _only_notes(performance: Callable[[], Performance]) -> Notes:
    return performance().notes


def _read_all(read: Reader, files: list[Path], companions: Sequence[Path]) -> Performance:
    notes = Performance.join([Performance(one) if isinstance(one, Notes) else one for one in map(read, files)])
    return with_companions(notes, companions, read.keywords.get("time_unit") if isinstance(read, partial) else None)


def _labels_key(read: Reader, files: list[Path]) -> str | None:
    """Only our own reader's labels are cached. Nothing would tell us that another one had been changed."""
    function, settings = (read.func, (read.args, read.keywords)) if isinstance(read, partial) else (read, ())
    files = [*files, *filter(None, map(players_file, files))]
    return " ".join([repr(settings), *map(file_key, files)]) if function is read_performance else None
