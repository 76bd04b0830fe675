"""URMP: `NN_Name_instruments/AuMix_*.wav` beside one `Notes_*.txt` for each part."""

from collections.abc import Sequence
from functools import partial
from pathlib import Path

from amt.data.pieces import Piece, existing_root, file_piece
from amt.errors import AmtError
from amt.files.folders import find_audio
from amt.formats import read_performance

_TEST = ("01", "02", "12", "13", "24", "25", "31", "38", "39")  # MT3's (Gardner et al. 2022)


def urmp(root: str | Path | None = None) -> list[Piece]:
    folder = existing_root(root, "urmp")
    mixes = [path for path in find_audio(folder) if path.name.startswith("AuMix_")]
    if not mixes:
        raise AmtError(f"{folder}: holds no URMP recordings (NN_Name/AuMix_*.wav)")
    return [mix_piece(path, "test" if path.stem.split("_")[1] in _TEST else "train", "urmp") for path in mixes]


def mix_piece(path: Path, split: str | None, group: str | None = None, companions: Sequence[Path] = ()) -> Piece:
    tune = "_".join(path.stem.split("_")[2:3])
    read = partial(read_performance, format="urmp")
    return file_piece(path, sorted(path.parent.glob("Notes_*.txt")), split, group, tune, read, companions)
