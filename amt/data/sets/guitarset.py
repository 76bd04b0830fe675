"""GuitarSet: `annotation/NAME.jams`, and `audio_mono-mic/NAME_mic.wav` or `audio_mono-pickup_mix/NAME_mix.wav`."""

from dataclasses import replace
from pathlib import Path

from amt.data.pieces import Piece, existing_root, file_piece
from amt.errors import AmtError
from amt.files.folders import find_audio, find_files

MISALIGNED = ("04_BN3-154-E_comp", "04_Jazz1-200-B_comp")  # by 0.41 and 0.31 s; see marl/GuitarSet#5


def guitarset(root: str | Path | None = None, test_player: int = 5, valid_player: int = 4) -> list[Piece]:
    """Split by player, who is the first two digits of a name. A take's microphone is preferred to its pickup."""
    folder = existing_root(root, "guitarset")
    labels = {path.stem: path for path in find_files(folder) if path.suffix.lower() == ".jams"}
    splits = {f"{valid_player:02}": "valid", f"{test_player:02}": "test"}
    audio = find_audio(folder)
    takes = {
        path.stem.removesuffix(kind): path for kind in ("_mix", "_mic") for path in audio if path.stem.endswith(kind)
    }
    if not takes:
        raise AmtError(f"{folder}: holds no GuitarSet recordings (NAME_mic.wav or NAME_mix.wav)")
    pieces = []
    for name, path in sorted(takes.items()):
        annotation = labels.get(name, folder / "annotation" / f"{name}.jams")
        piece = file_piece(path, annotation, splits.get(name[:2], "train"), group=name.rpartition("_")[2])
        pieces.append(replace(piece, withdrawn=name in MISALIGNED))
    return pieces
