"""Finding anyone's output files for a data set's pieces, by name."""

import os
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path

from amt.data.labels import agreed_suffix, listed_suffixes
from amt.data.pieces import Piece
from amt.errors import AmtError
from amt.evaluation.settings import EstimateUnits
from amt.files.folders import find_files
from amt.formats import label_suffixes, read_performance, suffix_of
from amt.music.performance import Performance


@dataclass(frozen=True)
class Estimate:
    """A piece's files. One of the two may be missing."""

    piece: Piece
    notes: Path | None
    frames: Path | None


class Estimates:
    """A folder of output files. A piece's own label files are never taken for its estimate."""

    def __init__(self, folder: Path, units: EstimateUnits, suffix: str | Sequence[str] | None = None) -> None:
        if not os.path.isdir(folder):
            raise AmtError(f"{folder}: the estimates are not a folder")
        self.folder = folder
        self.units = units
        wanted = listed_suffixes(suffix)
        self._suffixes = [one for one in label_suffixes() if not wanted or one.lstrip(".") in wanted]
        self._by_name: dict[str, list[Path]] = defaultdict(list)
        for path in find_files(folder):
            self._by_name[path.name.casefold()].append(path)

    def read(self, estimate: Estimate) -> Performance:
        """Where notes or Multi-F0 are missing, they are translated from the other (thesis 6.2)."""
        first, *others = (self._read(path) for path in (estimate.notes, estimate.frames) if path)
        return replace(first, frames=others[0].frames) if others else first

    def match(self, pieces: Sequence[Piece]) -> list[Estimate]:
        estimates = [self._estimate(piece) for piece in pieces]
        missing = [one.piece for one in estimates if not one.notes and not one.frames]
        if missing:
            name = missing[0].name
            if any(self._by_name.get((name + suffix).casefold()) for suffix in self._suffixes):
                raise AmtError(
                    f"{self.folder}: holds the labels of {name} and no estimate; they would score themselves"
                )
            raise AmtError(
                f"{self.folder}: has no {name}.notes.txt or .f0.txt ({len(missing)} of {len(pieces)} are missing)"
            )
        return estimates

    def _estimate(self, piece: Piece) -> Estimate:
        files = {suffix: path for suffix in self._suffixes if (path := self._find(piece, suffix))}
        frames = files.pop(suffix_of("f0"), None)
        if not files:
            return Estimate(piece, None, frames)
        suffix = agreed_suffix(files, lambda suffix: self._read(files[suffix]).notes, "estimate_suffix")
        return Estimate(piece, files[suffix], frames)

    def _find(self, piece: Piece, suffix: str) -> Path | None:
        named = self._by_name.get((piece.name + suffix).casefold(), [])
        paths = [path for path in named if not any(map(path.samefile, piece.label_files))]
        if len(paths) > 1:
            raise AmtError(f"{paths[0]} and {paths[1]}: are both estimates for {piece.name}")
        return paths[0] if paths else None

    def _read(self, path: Path) -> Performance:
        try:
            return read_performance(path, self.units.pitch, None if self.units.time is None else str(self.units.time))
        except AmtError as error:
            raise error.naming({"pitch_unit": "estimate_units.pitch", "time_unit": "estimate_units.time"}) from error
