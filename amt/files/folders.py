"""Finding files in a folder."""

import os
from collections.abc import Callable
from pathlib import Path

from amt.errors import AmtError

AUDIO_SUFFIXES = frozenset(
    f".{suffix}"
    for kind in (
        "aac ac3 aif aifc aiff amr ape au bwf caf dff dsf dts eac3 flac m4a m4b m4r mka mp2 mp3 mpc mpga",
        "oga ogg opus rf64 spx tta w64 wav wave weba wma wv",
        "3g2 3gp asf avi flv m2ts m4v mkv mov mp4 mpeg mpg mts mxf ogv ts vob webm wmv",
    )
    for suffix in kind.split()
)
_SYSTEM_FOLDERS = ("__MACOSX", "lost+found", "$RECYCLE.BIN", "System Volume Information")

OnError = Callable[[AmtError], None]


def user_path(given: object) -> Path:
    """A path from a setting. `~` is the home folder, and `~x` stays a name where there is no such user."""
    return Path(os.path.expanduser(str(given)))


def _raise(error: AmtError) -> None:
    raise error


def find_audio(folder: Path, on_error: OnError = _raise) -> list[Path]:
    """The audio and video files among `find_files`."""
    return [path for path in find_files(folder, on_error) if path.suffix.lower() in AUDIO_SUFFIXES]


def find_files(folder: Path, on_error: OnError = _raise) -> list[Path]:
    """The files at any depth, in order, without hidden ones. A subfolder that cannot be read is an error."""

    def unreadable(error: OSError) -> None:
        on_error(AmtError(f"{error.filename}: cannot be read: {error.strerror}"))

    found: list[Path] = []
    visited = set()
    for parent, folders, names in os.walk(folder, onerror=unreadable, followlinks=True):
        real = os.path.realpath(parent)
        if real in visited:  # by another link
            folders.clear()
            continue
        visited.add(real)
        folders[:] = sorted(name for name in folders if not name.startswith(".") and name not in _SYSTEM_FOLDERS)
        for path in (Path(parent, name) for name in names if not name.startswith(".")):
            if path.suffix or os.path.exists(path):
                found.append(path)
            else:  # most likely a folder on a disk that is not mounted
                on_error(AmtError(f"{path}: is a link that leads nowhere"))
    return sorted(found)
