"""GuitarSet: `annotation/NAME.jams` and `audio_mono-mic/NAME_mic.wav`."""

from amt.data.pieces import Piece, existing_root, file_piece
from amt.errors import AmtError
from amt.folders import find_audio, find_files


def guitarset(root: str | None = None, test_player: int = 5, valid_player: int = 4) -> list[Piece]:
    """Split by player, who is the first two digits of a name."""
    folder, pieces = existing_root(root, "guitarset"), []
    labels = {path.stem: path for path in find_files(folder) if path.suffix == ".jams"}
    splits = {f"{valid_player:02}": "valid", f"{test_player:02}": "test"}
    for path in find_audio(folder):
        if (name := path.stem.removesuffix("_mic")) != path.stem:
            annotation = labels.get(name, folder / "annotation" / f"{name}.jams")
            pieces.append(file_piece(path, annotation, splits.get(name[:2], "train"), group=name.rpartition("_")[2]))
    if not pieces:
        raise AmtError(f"{folder}: holds no GuitarSet recordings (audio_mono-mic/NAME_mic.wav)")
    return pieces
