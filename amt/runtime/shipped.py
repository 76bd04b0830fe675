"""The models that come with amt, and finding a model's file."""

import os
from pathlib import Path

from amt.errors import AmtError
from amt.files.folders import user_path
from amt.inference.options import STAGES

SHIPPED = ("fast", "accurate")
METHODS = ("cfp", "klapuri", "subharmonic", "plca", "nmf", "pebsi_lite", "dmd", "esacf")
DEFAULT_MODEL = "accurate"
SHIPPED_FOLDER = Path(__file__).parent.parent / "pretrained"


def locate(name_or_file: str | Path, suffix: str = ".pt") -> Path:
    """The file of a shipped model or stage, the `model.pt` in a run's folder, or the file named."""
    if name_or_file in SHIPPED + METHODS + STAGES:
        return SHIPPED_FOLDER / f"{name_or_file}{suffix}"
    path = user_path(name_or_file)
    if os.path.isdir(path):
        path /= "model.pt"
    if not os.path.isfile(path):
        raise AmtError(f"{path}: no such model file; the shipped models are {', '.join(SHIPPED + METHODS)}")
    return path
