"""Looking up a folder's files of notes by a piece's name, a tag and a suffix. All three are case-folded."""

from bisect import bisect_left
from collections import defaultdict
from collections.abc import Iterable, Sequence
from pathlib import Path

from amt.data.pieces import Piece
from amt.evaluation.estimate_files import EXTRA_SUFFIXES
from amt.formats import label_suffixes, longest_suffix

SEPARATORS = "-_. ("
"""What may follow a piece's name in the name of one of its files."""

Files = dict[str, list[Path]]
"""The files of one name and tag, by suffix, the preferred first."""


class FileIndex:
    """The pieces' own label files are set apart."""

    def __init__(self, paths: Iterable[Path], pieces: Sequence[Piece]) -> None:
        self._suffixes = (*label_suffixes(), *EXTRA_SUFFIXES)
        self._pieces = {piece.name.casefold() for piece in pieces}
        self._label_names = set()
        self._by_name: dict[str, list[Path]] = defaultdict(list)
        labels = {_inode(path) for piece in pieces for path in piece.label_files}
        for path in paths:
            name = path.name.casefold()
            if not name.endswith(self._suffixes):
                continue
            if path.exists() and _inode(path) in labels:
                self._label_names.add(name)
            else:
                self._by_name[name].append(path)
        self._names = sorted(self._by_name)

    def has_labels_of(self, piece: str) -> bool:
        return any(piece + suffix in self._label_names for suffix in self._suffixes)

    def tags(self, piece: str) -> list[str]:
        """Whatever lies between the piece's name and a suffix."""
        first = bisect_left(self._names, piece)
        last = bisect_left(self._names, piece + chr(0x10FFFF))
        endings = (name.removeprefix(piece) for name in self._names[first:last])
        return sorted({self._without_suffix(ending) for ending in endings})

    def files(self, piece: str, tag: str) -> Files:
        names = {suffix: piece + tag + suffix for suffix in self._suffixes}
        return {
            suffix: self._by_name[name]
            for suffix, name in names.items()
            if name in self._by_name and not self._is_anothers(name, piece, tag + suffix)
        }

    def _is_anothers(self, name: str, piece: str, ending: str) -> bool:
        """Whether a piece with a longer name has the better claim, as `take_1_b` has over `take_1`.

        It has none if the file would be tagged for it, and it has a file with this very ending besides.
        """
        for length in range(len(piece) + 1, len(name)):
            other = name[:length]
            rest = name[length:]
            is_claimed = other in self._pieces and rest[0] in SEPARATORS and rest.endswith(self._suffixes)
            if is_claimed and (rest in self._suffixes or other + ending not in self._by_name):
                return True
        return False

    def _without_suffix(self, ending: str) -> str:
        return ending.removesuffix(longest_suffix(ending, self._suffixes))


def _inode(path: Path) -> tuple[int, int]:
    """The same for every link to a file."""
    status = path.stat()
    return status.st_dev, status.st_ino
