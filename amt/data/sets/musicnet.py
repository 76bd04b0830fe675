"""MusicNet: `{train,test}_data/ID.wav` and `{train,test}_labels/ID.csv`."""

from pathlib import Path

from filelock import FileLock

from amt.data.pieces import Piece, file_piece
from amt.data.splits import complete_splits
from amt.errors import AmtError
from amt.files import download as downloads
from amt.files.folders import find_audio, user_path

_THESIS_TEST = ("2303", "2382", "1819")
_TEST = {3: _THESIS_TEST, 10: (*_THESIS_TEST, "2298", "2191", "2556", "2416", "2628", "1759", "2106")}
_VALID = ("2131", "2384", "1792", "2514", "2567", "1876")  # Deep Complex's


def musicnet(
    root: str | Path | None, url: str, md5: str, download: bool | None = None, test_pieces: int = 3
) -> list[Piece]:
    """Downloads into the default root or an empty one; a root that is missing may be misspelt, so needs `download`."""
    if test_pieces not in _TEST:
        raise AmtError(f"data.test_pieces must be 3 or 10, not {test_pieces}")
    top = user_path(root or "data/musicnet")
    archive = top / "musicnet.tar.gz"
    if not _recordings(top):
        ours = top.is_dir() and all(path.name.startswith((archive.name, ".")) for path in top.iterdir())
        if not archive.exists() and not (download or (download is None and (root is None or ours))):
            raise AmtError(
                f"{top}: holds no MusicNet; check data.root, or add data.download=true to fetch it there (11 GB)"
            )
        _fetch(archive, url, md5)
    pieces = []
    for path in _recordings(top):
        labels = path.parent.with_name(path.parent.name.replace("_data", "_labels")) / f"{path.stem}.csv"
        split = "test" if path.stem in _TEST[test_pieces] else "valid" if path.stem in _VALID else "train"
        pieces.append(file_piece(path, labels, split, group="musicnet"))
    if not any(piece.split == "test" for piece in pieces):
        raise AmtError(f"{top}: the test split is empty; it is pieces {', '.join(_TEST[test_pieces])}")
    return complete_splits(pieces)


def _recordings(top: Path) -> list[Path]:
    found = find_audio(top) if top.exists() else []
    return [path for path in found if path.parent.name in ("train_data", "test_data")]


def _fetch(archive: Path, url: str, md5: str) -> None:
    try:
        archive.parent.mkdir(parents=True, exist_ok=True)
        with FileLock(archive.with_name(".lock")):  # other ranks and trials wait here
            if _recordings(archive.parent):
                return
            if not archive.exists():
                downloads.download(url, archive, md5)
            elif not downloads.has_md5(archive, md5):
                raise AmtError(f"{archive}: does not have the md5 {md5}; delete it to download it again")
            downloads.unpack(archive, archive.with_name("unpacked"))
    except OSError as error:
        raise AmtError(f"{archive.parent}: cannot be written: {error.strerror}") from error
