"""MAPS: `PIANO/MUS/MAPS_MUS-PIECE_PIANO.wav` beside its labels."""

from pathlib import Path

from amt.data.pieces import Piece, existing_root, file_piece
from amt.data.splits import complete_splits
from amt.errors import AmtError
from amt.files.folders import find_audio

_REAL_PIANOS = ("ENSTDkAm", "ENSTDkCl")


def maps(root: str | Path | None = None) -> list[Piece]:
    """Test on the real pianos. Train and validate on the synthetic ones, split by piece, without the test pieces."""
    folder = existing_root(root, "maps")
    pieces = []
    for path in find_audio(folder):
        if path.stem.startswith("MAPS_MUS-"):
            work, _, piano = path.stem.removeprefix("MAPS_MUS-").rpartition("_")
            labels = next(
                (path.with_suffix(suffix) for suffix in (".txt", ".mid") if path.with_suffix(suffix).exists()),
                path.with_suffix(".txt"),
            )
            pieces.append(file_piece(path, labels, "test" if piano in _REAL_PIANOS else "train", piano, work))
    if not pieces:
        raise AmtError(f"{folder}: holds no MAPS recordings (PIANO/MUS/MAPS_MUS-*.wav)")
    tested = {piece.work for piece in pieces if piece.split == "test"}
    if not tested:
        raise AmtError(f"{folder}: the test split is empty; it is the real pianos {' and '.join(_REAL_PIANOS)}")
    return complete_splits([piece for piece in pieces if piece.split == "test" or piece.work not in tested])
