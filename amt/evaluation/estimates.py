"""Finding anyone's output files for a data set's pieces, by name.

A file's name is a piece's, then perhaps a *tag* such as `_basic_pitch`, then a suffix, all in any letter case. One tag
must serve every piece, which keeps one recording's file from being taken for another's.
"""

import os
import re
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from amt.data.labels import listed_suffixes
from amt.data.pieces import Piece
from amt.errors import AmtError
from amt.evaluation.estimate_files import EXTRA_SUFFIXES, EstimateFiles
from amt.evaluation.file_index import SEPARATORS, FileIndex, Files
from amt.evaluation.settings import EstimateUnits
from amt.files.folders import find_files
from amt.music.performance import Performance

_TAG = re.compile(rf"[{SEPARATORS}]+[^\W\d_].*")  # a number after a name is another take, not a system
_OTHER_TABLE = re.compile(r"\..*\.(tsv|csv|txt)")  # such as NAME.melody.tsv


@dataclass(frozen=True)
class Estimate:
    piece: Piece
    files: EstimateFiles
    tag: str


class Estimates:
    """A folder of output files. No piece's label file is ever taken for an estimate."""

    def __init__(self, folder: Path, units: EstimateUnits, suffix: str | Sequence[str] | None = None) -> None:
        if not os.path.isdir(folder):
            raise AmtError(f"{folder}: the estimates are not a folder")
        self.folder = folder
        self.units = units
        self._paths = find_files(folder)
        self._wanted = {ending.lstrip(SEPARATORS) for ending in listed_suffixes(suffix)}

    def match(self, pieces: Sequence[Piece], others: Sequence[Piece] = ()) -> list[Estimate]:
        """`others` are the rest of the data set, whose files may lie in the folder too."""
        index = FileIndex(self._paths, [*pieces, *others])
        offers = [self._offers(index, piece.name.casefold()) for piece in pieces]
        coverage = Counter(tag for offer in offers for tag in offer)
        complete = [tag for tag, count in coverage.items() if count == len(pieces)]
        if not complete:
            raise self._missing(index, pieces, offers, coverage)
        with_notes = [tag for tag in complete if any(_holds_notes(offer[tag]) for offer in offers)]
        tag = self._only_tag(with_notes or complete, pieces[0], offers[0])
        return [
            Estimate(piece, _sorted_out(piece, offer[tag]), tag) for piece, offer in zip(pieces, offers, strict=True)
        ]

    def read(self, estimate: Estimate) -> Performance:
        try:
            return estimate.files.read(self.units.pitch, None if self.units.time is None else str(self.units.time))
        except AmtError as error:
            raise error.naming({"pitch_unit": "estimate_units.pitch", "time_unit": "estimate_units.time"}) from error

    def _offers(self, index: FileIndex, name: str) -> dict[str, Files]:
        """A piece's files under each tag that it may have."""
        offers = {}
        for tag in index.tags(name):
            files = index.files(name, tag)
            chosen = {suffix: paths for suffix, paths in files.items() if self._is_wanted(tag, suffix)}
            if chosen:
                offers[tag] = chosen | {suffix: files[suffix] for suffix in EXTRA_SUFFIXES if suffix in files}
        return offers

    def _is_wanted(self, tag: str, suffix: str) -> bool:
        """`estimate_suffix` may name a suffix, a tag, or both at once."""
        if not self._wanted.isdisjoint({tag.lstrip(SEPARATORS), (tag + suffix).lstrip(SEPARATORS)}):
            return True
        is_likely = not tag or (_TAG.fullmatch(tag) and not _OTHER_TABLE.fullmatch(tag + suffix))
        return bool(is_likely) and (not self._wanted or suffix.lstrip(".") in self._wanted)

    def _only_tag(self, tags: list[str], piece: Piece, offer: dict[str, Files]) -> str:
        if "" in tags:
            return ""
        if len(tags) > 1:
            one, other = (next(iter(offer[tag].values()))[0] for tag in tags[:2])
            endings = [path.name[len(piece.name) :] for path in (one, other)]
            raise AmtError(
                f"{one} and {other.name}: may both be estimates for {piece.name}; "
                f"choose with estimate_suffix={endings[0]} or {endings[1]}"
            )
        return tags[0]

    def _missing(
        self, index: FileIndex, pieces: Sequence[Piece], offers: list[dict[str, Files]], coverage: Counter[str]
    ) -> AmtError:
        """Names the first piece that lacks a file under the commonest tag."""
        tag = max(sorted(coverage), key=coverage.__getitem__, default="")
        missing = [piece.name for piece, offer in zip(pieces, offers, strict=True) if tag not in offer]
        name = missing[0]
        if not coverage and index.has_labels_of(name.casefold()):
            return AmtError(f"{self.folder}: holds the labels of {name} and no estimate; they would score themselves")
        return AmtError(
            f"{self.folder}: has no {name}{tag}.notes.txt, .f0.txt or other file of that name "
            f"({len(missing)} of {len(pieces)} are missing)"
        )


def _holds_notes(files: Files) -> bool:
    return any(suffix not in EXTRA_SUFFIXES for suffix in files)


def _sorted_out(piece: Piece, files: Files) -> EstimateFiles:
    for paths in files.values():
        if len(paths) > 1:
            raise AmtError(f"{paths[0]} and {paths[1]}: are both estimates for {piece.name}")
    return EstimateFiles.of({suffix: paths[0] for suffix, paths in files.items()})
