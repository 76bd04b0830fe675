"""What `.pt` and `.onnx` model files have in common: a format version, and the shipped ones' names."""

import os
from pathlib import Path

from amt.errors import AmtError
from amt.files.folders import user_path

FORMAT_VERSION = 1
SHIPPED = ("fast", "accurate")
METHODS = ("cfp", "klapuri", "subharmonic", "plca", "nmf", "pebsi_lite", "dmd", "esacf")
DEFAULT_MODEL = "accurate"
SHIPPED_FOLDER = Path(__file__).parent.parent / "pretrained"


def locate(name_or_file: str | Path, suffix: str = ".pt") -> Path:
    """The file of a shipped model, the `model.pt` in a run's folder, or the file named."""
    if name_or_file in SHIPPED + METHODS:
        return SHIPPED_FOLDER / f"{name_or_file}{suffix}"
    path = user_path(name_or_file)
    if os.path.isdir(path):
        path /= "model.pt"
    if not os.path.isfile(path):
        raise AmtError(f"{path}: no such model file; the shipped models are {', '.join(SHIPPED + METHODS)}")
    return path


def check_version(path: Path, version: object) -> None:
    if not isinstance(version, int):
        raise AmtError(f"{path}: is not an amt model file")
    if version > FORMAT_VERSION:
        raise AmtError(f"{path}: has format version {version}, and this amt reads up to {FORMAT_VERSION}; upgrade amt")


def learned_by(path: Path, stored: list[str] | None) -> frozenset[str] | None:
    """The fingerprints in a model file. The shipped models learned from no recording."""
    if stored is None:
        return frozenset() if path.parent == SHIPPED_FOLDER else None
    return frozenset(stored)
