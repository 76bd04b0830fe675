"""Your own data: audio files at any depth, with their labels beside them or in another folder; or a manifest."""

from collections.abc import Sequence
from dataclasses import replace
from functools import partial
from pathlib import Path

from amt.data.label_folder import LabelFolder
from amt.data.labels import COMPANION_SUFFIXES, agreed_suffix, listed_suffixes
from amt.data.manifest import manifest_pieces
from amt.data.pieces import (
    GUITARSET_TAKE,
    Piece,
    Reader,
    Works,
    existing_folder,
    existing_root,
    file_piece,
    split_by_folder,
)
from amt.data.sets.guitarset import MISALIGNED
from amt.data.sets.urmp import mix_piece
from amt.errors import AmtError, Setting
from amt.files.folders import AUDIO_SUFFIXES, find_files, user_path
from amt.formats import label_suffixes, read_performance, suffix_of

_BACH10 = "-GTNotes.mat"
_URMP = "urmp"  # stands for the Notes_*.txt files beside a mix
_MELODY = ".melody.tsv"


def folder(
    root: str | Path | None = None,
    pitch_unit: str | None = None,
    time_unit: str | int | float | None = None,
    label_suffix: str | Sequence[str] | None = None,
    labels: str | Path | None = None,
    manifest: str | Path | None = None,
) -> list[Piece]:
    """The first `train`, `valid` or `test` folder on a recording's path sets its split, unless there is a manifest."""
    read = partial(read_performance, pitch_unit=pitch_unit, time_unit=str(time_unit) if time_unit else None)
    label_top = existing_folder(labels, "labels") if labels else None
    if manifest:
        return manifest_pieces(user_path(manifest), existing_folder(root, "root") if root else None, label_top, read)
    listing = _Listing(existing_root(root, "folder"), label_top)
    pieces = [listing.piece(path, label_suffix, read) for path in listing.recordings()]
    if not pieces:
        raise AmtError(f"{listing.top}: holds no audio files")
    loose = [piece for piece in pieces if not piece.split]
    if 0 < len(loose) < len(pieces):
        raise AmtError(f"{loose[0].audio()}: is outside the train, valid and test folders, so its split is unknown")
    return pieces


class _Listing:
    """A folder's recordings and their label files."""

    def __init__(self, top: Path, label_top: Path | None) -> None:
        self.top = top
        files = find_files(top)
        label_files = find_files(label_top) if label_top else files
        audio = [path for path in files if path.suffix.lower() in AUDIO_SUFFIXES]
        self._audio = [path for path in audio if not path.name.endswith(suffix_of("wav"))]
        self._stems = {(path.parent, path.stem.casefold()) for path in self._audio}
        self._labels = LabelFolder(label_top or top, label_files, top, self._audio)
        self._jams = {path.stem: path for path in label_files if path.suffix.lower() == ".jams"}
        self._urmp_notes = {path.parent: path for path in label_files if path.match("Notes_*.txt")}
        self._works = Works(top)

    def recordings(self) -> list[Path]:
        """Without those that have only a melody for labels, unless that leaves none."""
        audio = [path for path in self._audio if not self._is_extra(path)]
        return [path for path in audio if not self._has_only_a_melody(path)] or audio

    def piece(self, audio: Path, label_suffix: str | Sequence[str] | None, read: Reader) -> Piece:
        candidates = self._notes_of(audio)
        companions = self._companions_of(audio)
        split = split_by_folder(audio, self.top)
        if companions and not candidates:
            return file_piece(audio, [], split, None, self._works.of(audio, companions), read, companions)
        wanted = self._wanted(audio, candidates, label_suffix)
        choices = {suffix: self._piece(audio, split, suffix, path, companions, read) for suffix, path in wanted.items()}
        return choices[agreed_suffix(wanted, lambda suffix: choices[suffix].notes(), "data.label_suffix")]

    def _piece(
        self, audio: Path, split: str | None, suffix: str, notes: Path, companions: list[Path], read: Reader
    ) -> Piece:
        if suffix == _URMP:
            return mix_piece(audio, split, companions=companions)
        if notes.name.lower().endswith(COMPANION_SUFFIXES):  # etude.pedal.tsv holds the notes of etude.pedal.wav
            read = partial(read, format="tsv")  # type: ignore[call-arg]
        piece = file_piece(audio, notes, split, None, self._works.of(audio, [notes]), read, companions)
        return replace(piece, withdrawn=suffix == ".jams" and notes.stem in MISALIGNED)

    def _notes_of(self, audio: Path) -> dict[str, Path]:
        """Every file that could hold a recording's notes, by suffix."""
        found = {suffix: self._labels.find(audio, audio.stem + suffix) for suffix in (_BACH10, *label_suffixes())}
        if found[_BACH10]:  # the .txt and .mid beside it hold the score, not the performance
            del found[".txt"], found[".mid"]
        if take := GUITARSET_TAKE.search(audio.stem):  # its annotations have a folder of their own
            name = audio.stem[: take.start()]
            found[".jams"] = found[".jams"] or self._labels.find(audio, f"{name}.jams") or self._jams.get(name)
        if audio.name.startswith("AuMix_"):
            found[_URMP] = self._urmp_notes.get(audio.parent)
        return {suffix: path for suffix, path in found.items() if path}

    def _companions_of(self, audio: Path) -> list[Path]:
        """Without a file that is named for another recording."""
        found = filter(None, (self._labels.find(audio, audio.stem + suffix) for suffix in COMPANION_SUFFIXES))
        others = {path: path.stem.casefold() for path in found}
        own = audio.stem.casefold()
        return [path for path, stem in others.items() if stem == own or (audio.parent, stem) not in self._stems]

    def _wanted(self, audio: Path, found: dict[str, Path], label_suffix: str | Sequence[str] | None) -> dict[str, Path]:
        suffixes = listed_suffixes(label_suffix)
        wanted = {key: path for key, path in found.items() if not suffixes or listed_suffixes(key)[0] in suffixes}
        if wanted:
            return wanted
        expected = f"expected {audio.stem} followed by {label_suffix or 'one of ' + ' '.join(label_suffixes())}"
        if self._labels.is_apart:
            raise AmtError(f"{audio}: has no labels in {self._labels.top}; {expected}")
        raise AmtError(f"{audio}: has no labels beside it; {expected}, or ", Setting("labels"), "=FOLDER")

    def _is_extra(self, audio: Path) -> bool:
        """Whether this is a stem or a video of a Bach10 or URMP piece, whose mix is the recording."""
        in_urmp = audio.name.startswith(("AuSep_", "Vid_")) and audio.parent in self._urmp_notes
        in_bach10 = self._labels.find(audio, audio.stem.rpartition("-")[0] + _BACH10) is not None
        return (in_urmp or in_bach10) and not self._notes_of(audio)

    def _has_only_a_melody(self, audio: Path) -> bool:
        melody = self._labels.find(audio, audio.stem + _MELODY)
        return melody is not None and not self._notes_of(audio) and not self._companions_of(audio)
