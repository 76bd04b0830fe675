"""A folder of scores: MIDI, MusicXML, MusicNet's labels, archives of those, and collections."""

import hashlib
import tarfile
import tempfile
import zipfile
from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import partial
from pathlib import Path

from tqdm import tqdm

from amt.data.pieces import file_key
from amt.data.scores import collection, published
from amt.errors import AmtError, first_line
from amt.files.atomic import write_files
from amt.files.folders import find_files
from amt.formats import MAX_LABEL_BYTES, format_of, read_bytes, read_performance
from amt.formats.musicxml.container import ZIP_ERRORS
from amt.music.notes import Notes
from amt.music.performance import Performance
from amt.synthesis.composing.repertoire import POP_TRACKS, Entry

_VERSION = 1  # raise it when the same files are read differently
_ARCHIVES = (".tar.xz", ".tar.gz", ".tgz", ".tar", ".zip")
_TABLE = ".csv.xz"


def list_scores(root: Path, cache: Path) -> list[Entry]:
    """Files other than collections are read once, into a collection in the cache."""
    files = find_files(root)
    collections = [path for path in files if _is_collection(path)]
    sources = list(filter(_is_needed, files))
    if sources:
        key = repr((_VERSION, collection.VERSION, str(root.resolve()), [file_key(path) for path in sources]))
        cached = cache / "scores" / (hashlib.sha256(key.encode()).hexdigest()[:32] + collection.SUFFIX)
        if not cached.exists():
            write_files({cached: partial(collection.write_collection, _read_all(sources, root))})
        collections.append(cached)
    # A collection may lie beside the files that it was packed from.
    entries = {(one.name, one.digest): one for path in collections for one in collection.read_collection(path)}
    if not entries:
        raise AmtError(f"{root}: holds no scores (MIDI, MusicXML or MusicNet's labels)")
    return sorted(entries.values(), key=lambda entry: entry.name)


def _read_all(files: Sequence[Path], root: Path) -> Iterator[tuple[str, Performance]]:
    """Each is named by its path under `root`."""
    readable = list(filter(_holds_scores, files))
    for path in tqdm(readable, "Reading scores", unit="file", delay=1, leave=False, disable=None):
        name = path.relative_to(root).as_posix()
        if path.name.lower().endswith(_ARCHIVES):
            yield from ((f"{name}/{inner}", score) for inner, score in _read_archive(path))
        elif path.name.lower().endswith(_TABLE):
            yield from ((f"{name}/{number}", score) for number, score in published.musicnet_table(path).items())
        elif not _is_other_xml(path) and ((score := _read_score(path)).notes or score.drums):
            yield name, score


def _read_score(path: Path) -> Performance:
    """Only what a player needs: each note ends when its key rises, and bends are left to the player."""
    score = read_performance(path)
    if published.GROOVE_NAME.fullmatch(path.name) and not score.notes:
        return published.groove(score)
    if tuple(part.name for part in score.parts) == POP_TRACKS:
        if path.parent.name == "versions":  # drafts of a song, which would be heard though it is held out
            return Performance()
        score = published.pop909(score, path.parent)
    notes = score.notes
    written = Notes.from_columns(
        notes.onset_s, notes.release_s, notes.pitch, notes.velocity, notes.instrument, notes.part
    )
    return replace(score, notes=written, bends=None)


def _read_archive(path: Path) -> Iterator[tuple[str, Performance]]:
    with tempfile.TemporaryDirectory() as scratch:
        try:
            _unpack_scores(path, scratch)
        except (*ZIP_ERRORS, tarfile.TarError) as error:
            raise AmtError(f"{path}: cannot be unpacked ({first_line(error):.100})") from error
        try:
            yield from _read_all(find_files(Path(scratch)), Path(scratch))
        except AmtError as error:
            raise AmtError(str(error).replace(scratch, str(path))) from error


def _unpack_scores(archive: Path, folder: str) -> None:
    """Recordings, links and other archives stay in it."""

    def is_wanted(name: str, size: int) -> bool:
        wanted = _is_needed(Path(name)) and not name.lower().endswith(_ARCHIVES)
        if wanted and size > MAX_LABEL_BYTES:
            raise AmtError(f"{archive}: {name} is larger than the limit of {MAX_LABEL_BYTES // 10**6} MB for a score")
        return wanted

    if archive.suffix.lower() == ".zip":
        with zipfile.ZipFile(archive) as zipped:
            zipped.extractall(folder, [one for one in zipped.infolist() if is_wanted(one.filename, one.file_size)])
    else:
        with tarfile.open(archive) as tarred:
            tarred.extractall(
                folder, (one for one in tarred if one.isfile() and is_wanted(one.name, one.size)), filter="data"
            )


def _is_other_xml(path: Path) -> bool:
    return path.suffix.lower() == ".xml" and b"<score-" not in read_bytes(path).replace(b"\0", b"")  # UTF-16 too


def _is_needed(path: Path) -> bool:
    return _holds_scores(path) or path.name in published.POP909_LABELS


def _is_collection(path: Path) -> bool:
    return path.name.lower().endswith(collection.SUFFIX)


def _holds_scores(path: Path) -> bool:
    is_musicnet = path.suffix == ".csv" and path.stem.isdigit()
    is_packed = path.name.lower().endswith((*_ARCHIVES, _TABLE)) and not _is_collection(path)
    return is_musicnet or is_packed or format_of(path) in ("midi", "musicxml")
