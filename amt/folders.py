"""Finding files in a folder."""

import os
from pathlib import Path

AUDIO_SUFFIXES = frozenset(
    f".{suffix}"
    for kind in (
        "aac ac3 aif aifc aiff amr ape au caf flac m4a m4b mka mp2 mp3 oga ogg opus w64 wav wave weba wma wv",
        "3gp avi m4v mkv mov mp4 webm",
    )
    for suffix in kind.split()
)


def find_audio(folder: Path) -> list[Path]:
    """The audio files at any depth, in order, without hidden files and folders."""
    return [path for path in find_files(folder) if path.suffix.lower() in AUDIO_SUFFIXES]


def find_files(folder: Path) -> list[Path]:
    found, seen = [], set()
    for parent, folders, names in os.walk(folder, followlinks=True):
        real = os.path.realpath(parent)
        folders[:] = [] if real in seen else sorted(name for name in folders if not name.startswith((".", "__MACOSX")))
        if real not in seen:
            found += [Path(parent, name) for name in names if not name.startswith(".")]
        seen.add(real)
    return sorted(found)
