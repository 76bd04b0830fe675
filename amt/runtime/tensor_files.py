"""Torch's files, written whole and read without running any code in them."""

import io
import os
import pickle
import warnings
import zipfile
from pathlib import Path
from typing import Any

import torch

from amt.errors import AmtError
from amt.files.atomic import replacing


def read_tensors(path: Path) -> Any:
    try:
        with warnings.catch_warnings(action="ignore"):
            return torch.load(path, map_location="cpu", weights_only=True)
    except pickle.UnpicklingError as error:
        if "GLOBAL" in str(error):
            raise AmtError(f"{path}: asks to run code when loaded, so it is refused") from error
        raise AmtError(f"{path}: is not an amt model file; it holds more than tensors and plain settings") from error
    except Exception as error:  # torch raises whatever its parsers meet in a damaged file
        kind = "damaged" if zipfile.is_zipfile(path) else "cut off, or is not an amt model file"
        raise AmtError(f"{path}: is {kind}") from error


def write_tensors(path: Path, contents: Any, overwrite: bool = True) -> None:
    buffer = io.BytesIO()  # torch's own writer hides a full disk behind an error about its position
    torch.save(contents, buffer)
    with replacing(path, overwrite) as scratch, open(scratch, "wb") as file:
        file.write(buffer.getbuffer())
        file.flush()
        os.fsync(file.fileno())  # or a node that loses power may keep the new name without its contents


def is_loadable(contents: Any) -> bool:
    """Whether `read_tensors` would take these contents back."""
    buffer = io.BytesIO()
    try:
        torch.save(contents, buffer)
        torch.load(io.BytesIO(buffer.getvalue()), map_location="cpu", weights_only=True)
    except pickle.PickleError, AttributeError, TypeError:
        return False
    return True
