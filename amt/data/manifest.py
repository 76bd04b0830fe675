"""The pieces that a manifest lists. Every fault is named by its line."""

import os
from collections.abc import Sequence
from dataclasses import replace
from functools import cache
from pathlib import Path

from amt.data.fingerprints import same_audio
from amt.data.labels import COMPANION_SUFFIXES
from amt.data.pieces import SPLIT_NAMES, Piece, Reader, Works, file_piece
from amt.data.splits import with_copies_as_one_work
from amt.errors import AmtError
from amt.files.folders import user_path
from amt.formats import label_suffixes, longest_suffix, naming, read_bytes
from amt.formats.base import LineError
from amt.formats.text.manifest import Entry, read_manifest

_SPLIT_NAMES = SPLIT_NAMES | {"dev": "valid"}


def manifest_pieces(manifest: Path, root: Path | None, labels: Path | None, read: Reader) -> list[Piece]:
    """In order of their paths, so that sorting the table changes nothing.

    A relative path is looked for in `labels` if it is of labels, then in `root`, then beside the manifest.
    """
    data = read_bytes(manifest)
    audio_folders = [*filter(None, [root]), manifest.parent]
    label_folders = [*filter(None, [labels]), *audio_folders]
    with naming(str(manifest)):
        entries = _by_audio(read_manifest(data), audio_folders)
        works = Works(Path(os.path.commonpath([audio.parent for audio in entries])))
        neighbours = cache(_files_by_name)
        lines = {}
        for audio, entry in sorted(entries.items()):
            notes = [_existing(entry.line, entry.labels, label_folders)] if entry.labels else []
            companions = [_existing(entry.line, name, label_folders) for name in entry.companions]
            if notes and not companions:
                beside = (neighbours(notes[0].parent).get(name) for name in _companion_names(notes[0]))
                companions = list(filter(None, beside))
            work = works.of(audio, notes or companions)
            piece = file_piece(audio, notes, _split(entry), entry.group, work, read, companions)
            lines[replace(piece, keep_group=bool(entry.group))] = entry.line
        return _checked(lines)


def _by_audio(entries: list[Entry], folders: Sequence[Path]) -> dict[Path, Entry]:
    by_audio: dict[Path, Entry] = {}
    for entry in entries:
        audio = _existing(entry.line, entry.audio, folders)
        first = by_audio.setdefault(audio, entry)
        if first is not entry:
            splits = f" in two splits, {first.split} and {entry.split}" if _split(first) != _split(entry) else " twice"
            raise LineError(f"lines {first.line} and {entry.line}: {entry.audio} is listed{splits}")
    return by_audio


def _existing(line: int, written: str, folders: Sequence[Path]) -> Path:
    paths = [folder / user_path(written.replace("\\", "/")) for folder in folders]
    for path in paths:
        if os.path.isfile(path):
            return Path(os.path.abspath(path))
    tried = " or ".join(dict.fromkeys(map(os.path.abspath, paths)))
    raise LineError(f"line {line}: {written} is missing; there is no file {tried}")


def _split(entry: Entry) -> str | None:
    if entry.split and entry.split.lower() not in _SPLIT_NAMES:
        raise LineError(f"line {entry.line}: the split must be train, valid or test, not {entry.split!r}")
    return _SPLIT_NAMES.get(entry.split.lower())


def _files_by_name(folder: Path) -> dict[str, Path]:
    try:
        return {path.name.casefold(): path for path in folder.iterdir()}
    except OSError as error:
        raise AmtError(f"{folder} cannot be read: {error.strerror}") from error


def _companion_names(notes: Path) -> list[str]:
    name = notes.name.casefold()
    suffix = longest_suffix(name, label_suffixes()) or notes.suffix.casefold()
    return [name.removesuffix(suffix) + other for other in COMPANION_SUFFIXES]


def _checked(lines: dict[Piece, int]) -> list[Piece]:
    """All rows have a split or none has, and no recording is in two."""
    pieces = list(lines)
    loose = [line for piece, line in lines.items() if not piece.split]
    if 0 < len(loose) < len(pieces):
        raise LineError(f"line {min(loose)}: has no split, though other rows have one")
    for first, copy in same_audio(pieces):
        if first.split != copy.split:
            raise LineError(
                f"lines {lines[first]} and {lines[copy]}: {first.audio()} ({first.split}) and {copy.audio()} "
                f"({copy.split}) are the same audio in two splits"
            )
    return with_copies_as_one_work(pieces)
