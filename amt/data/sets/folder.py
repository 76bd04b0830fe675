"""Your own data: audio files at any depth, each beside its labels."""

import hashlib
import re
from collections.abc import Sequence
from dataclasses import replace
from functools import partial
from pathlib import Path

from amt.data.labels import agreed_suffix, listed_suffixes
from amt.data.pieces import SPLIT_NAMES, Piece, Reader, existing_root, file_piece
from amt.data.sets.guitarset import MISALIGNED
from amt.data.sets.urmp import mix_piece
from amt.errors import AmtError
from amt.files.folders import AUDIO_SUFFIXES, find_files
from amt.formats import label_suffixes, read_bytes, read_performance, suffix_of

_BACH10 = "-GTNotes.mat"
_URMP = "urmp"  # stands for the Notes_*.txt files beside a mix
_GUITARSET_TAKE = re.compile(r"_(mic|mix|hex|hex_cln)$")


def folder(
    root: str | Path | None = None,
    pitch_unit: str | None = None,
    time_unit: str | int | float | None = None,
    label_suffix: str | Sequence[str] | None = None,
) -> list[Piece]:
    """The first `train`, `valid` or `test` folder on a file's path sets its split."""
    listing = _Listing(existing_root(root, "folder"))
    read = partial(read_performance, pitch_unit=pitch_unit, time_unit=str(time_unit) if time_unit else None)
    pieces = []
    for path in listing.recordings():
        candidates = _wanted(path, listing.labels_of(path), label_suffix)
        choices = {suffix: listing.piece(path, suffix, labels, read) for suffix, labels in candidates.items()}
        pieces.append(_agreed(choices, candidates))
    if not pieces:
        raise AmtError(f"{listing.top}: holds no audio files")
    loose = [piece for piece in pieces if not piece.split]
    if 0 < len(loose) < len(pieces):
        raise AmtError(f"{loose[0].audio()}: is outside the train, valid and test folders, so its split is unknown")
    return pieces


def _wanted(audio: Path, candidates: dict[str, Path], label_suffix: str | Sequence[str] | None) -> dict[str, Path]:
    suffixes = listed_suffixes(label_suffix)
    wanted = {key: path for key, path in candidates.items() if not suffixes or listed_suffixes(key)[0] in suffixes}
    if not wanted:
        expected = label_suffix or f"one of {' '.join(label_suffixes())}"
        raise AmtError(f"{audio}: has no labels beside it; expected {audio.stem} followed by {expected}")
    return wanted


def _agreed(choices: dict[str, Piece], candidates: dict[str, Path]) -> Piece:
    return choices[agreed_suffix(candidates, lambda suffix: choices[suffix].notes(), "data.label_suffix")]


class _Listing:
    """A folder's files, looked up without regard to letter case."""

    def __init__(self, top: Path) -> None:
        self.top = top
        self._files = find_files(top)
        self._by_name = {(path.parent, path.name.casefold()): path for path in self._files}
        self._jams = {path.stem: path for path in self._files if path.suffix.lower() == ".jams"}
        self._urmp_notes = {path.parent: path for path in self._files if path.match("Notes_*.txt")}
        self._works: dict[tuple[str, bytes], str] = {}

    def recordings(self) -> list[Path]:
        audio = [path for path in self._files if path.suffix.lower() in AUDIO_SUFFIXES]
        return [path for path in audio if not path.name.endswith(suffix_of("wav")) and not self._is_extra(path)]

    def labels_of(self, audio: Path) -> dict[str, Path]:
        """Every file that could be a recording's labels, by suffix."""
        found = {suffix: self._beside(audio, audio.stem + suffix) for suffix in (_BACH10, *label_suffixes())}
        if found[_BACH10]:  # the .txt and .mid beside it hold the score, not the performance
            del found[".txt"], found[".mid"]
        if take := _GUITARSET_TAKE.search(audio.stem):  # its annotations have a folder of their own
            name = audio.stem[: take.start()]
            found[".jams"] = found[".jams"] or self._beside(audio, f"{name}.jams") or self._jams.get(name)
        if audio.name.startswith("AuMix_"):
            found[_URMP] = self._urmp_notes.get(audio.parent)
        return {suffix: path for suffix, path in found.items() if path}

    def piece(self, audio: Path, suffix: str, labels: Path, read: Reader) -> Piece:
        folders = (name.lower() for name in audio.relative_to(self.top).parts[:-1])
        split = next((name for name in folders if name in SPLIT_NAMES), None)
        if suffix == _URMP:
            return mix_piece(audio, split)
        piece = file_piece(audio, labels, split, work=self._work(audio, labels), read=read)
        return replace(piece, withdrawn=suffix == ".jams" and labels.stem in MISALIGNED)

    def _beside(self, audio: Path, name: str) -> Path | None:
        return self._by_name.get((audio.parent, name.casefold()))

    def _is_extra(self, audio: Path) -> bool:
        """Whether this is a stem or a video of a Bach10 or URMP piece, whose mix is the recording."""
        in_urmp = audio.name.startswith(("AuSep_", "Vid_")) and audio.parent in self._urmp_notes
        in_bach10 = self._beside(audio, audio.stem.rpartition("-")[0] + _BACH10) is not None
        return (in_urmp or in_bach10) and not self.labels_of(audio)

    def _work(self, audio: Path, labels: Path) -> str:
        """Files with one stem are one work if their labels are the same too; `mix.wav` in every folder is not."""
        if audio.stem.startswith("MAPS_MUS-"):
            return audio.stem.rpartition("_")[0]
        key = (_GUITARSET_TAKE.sub("", audio.stem), hashlib.sha256(read_bytes(labels)).digest())
        return self._works.setdefault(key, audio.relative_to(self.top).with_suffix("").as_posix())
