"""Your own data: audio files at any depth, each beside its labels."""

import hashlib
from functools import partial
from pathlib import Path

from amt.data.pieces import Piece, existing_root, file_piece
from amt.data.urmp import mix_piece
from amt.errors import AmtError
from amt.folders import AUDIO_SUFFIXES, find_files
from amt.formats import LABEL_SUFFIXES, read_bytes, read_notes

_SPLIT_FOLDERS = {
    "train": "train",
    "training": "train",
    "valid": "valid",
    "val": "valid",
    "validation": "valid",
    "test": "test",
}


def folder(root: str | None = None, pitch_unit: str | None = None, time_unit: str | None = None) -> list[Piece]:
    """The first `train`, `valid` or `test` folder on a file's path sets its split."""
    top, pieces = existing_root(root, "folder"), []
    files = find_files(top)
    by_name = {(path.parent, path.name.casefold()): path for path in files}
    works: dict[tuple[str, bytes], str] = {}
    read = partial(read_notes, pitch_unit=pitch_unit, time_unit=time_unit)
    for path in files:
        if path.suffix.lower() not in AUDIO_SUFFIXES or path.name.endswith(".notes.wav"):
            continue
        split = next(
            (
                _SPLIT_FOLDERS[part.lower()]
                for part in path.relative_to(top).parts[:-1]
                if part.lower() in _SPLIT_FOLDERS
            ),
            None,
        )
        # Bach10's .txt beside its .mat holds a score in milliseconds, not the performance.
        names = [path.stem + suffix for suffix in ("-GTNotes.mat", *LABEL_SUFFIXES)] + [
            path.stem.removesuffix("_mic") + ".jams"
        ]
        if labels := next((by_name[key] for name in names if (key := (path.parent, name.casefold())) in by_name), None):
            pieces.append(file_piece(path, labels, split, work=_work(path, labels, top, works), read=read))
        elif path.name.startswith("AuMix_"):
            pieces.append(mix_piece(path, split))
        elif not _is_stem(path, by_name):
            raise AmtError(
                f"{path}: has no labels beside it; expected {path.stem} followed by one of {' '.join(LABEL_SUFFIXES)}"
            )
    if not pieces:
        raise AmtError(f"{top}: holds no audio files")
    if any(piece.split for piece in pieces) and (loose := next((piece for piece in pieces if not piece.split), None)):
        raise AmtError(f"{loose.audio()}: is outside the train, valid and test folders, so its split is unknown")
    return pieces


def _work(path: Path, labels: Path, top: Path, works: dict[tuple[str, bytes], str]) -> str:
    """Files with one stem are one work if their labels are the same too; `mix.wav` in every folder is not."""
    if path.stem.startswith("MAPS_MUS-"):
        return path.stem.rpartition("_")[0]
    key = (path.stem, hashlib.sha256(read_bytes(labels)).digest())
    return works.setdefault(key, path.relative_to(top).with_suffix("").as_posix())


def _is_stem(path: Path, by_name: dict[tuple[Path, str], Path]) -> bool:
    """Whether this is one instrument of a Bach10 or URMP piece, whose mix is the recording."""
    return (
        path.name.startswith("AuSep_")
        or (path.parent, f"{path.stem.rpartition('-')[0]}-GTNotes.mat".casefold()) in by_name
    )
