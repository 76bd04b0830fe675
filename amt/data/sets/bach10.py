"""Bach10: `NN-Name/NN-Name.wav` beside `NN-Name-GTNotes.mat`."""

from pathlib import Path

from amt.data.pieces import Piece, existing_root, file_piece
from amt.errors import AmtError
from amt.files.folders import find_audio


def bach10(root: str | Path | None = None) -> list[Piece]:
    """The ten mixes, without splits: the set is used whole, for testing."""
    folder = existing_root(root, "bach10")
    mixes = [path for path in find_audio(folder) if path.stem == path.absolute().parent.name]
    if not mixes:
        raise AmtError(f"{folder}: holds no Bach10 recordings (NN-Name/NN-Name.wav)")
    return [file_piece(path, path.with_name(f"{path.stem}-GTNotes.mat"), group="bach10") for path in mixes]
