"""Folders of a user's own Python files, which need no installing.

Only the user names such a folder, never a model file. A file is imported only once something in it is asked for.
"""

import ast
import importlib
import os
import sys
import traceback
from collections.abc import Iterator
from pathlib import Path
from types import ModuleType

from amt.errors import AmtError
from amt.files.folders import user_path

_folders: list[Path] = []


def add(folder: str | Path) -> None:
    """From now on, look for names in this folder's files. They can import each other, as scripts can."""
    path = user_path(folder).absolute()
    if not os.path.isdir(path):
        raise AmtError(f"{folder}: is not a folder of code")
    if path not in _folders:
        _folders.append(path)
        sys.path.append(str(path))


def is_called(attribute: str, name: str) -> bool:
    """Whether a class or function has a name, as `PianoNet` and `piano_net` both have `piano_net`."""
    return attribute.lower().replace("_", "") == name.lower().replace("_", "") and not attribute.startswith("_")


def modules_defining(name: str) -> Iterator[ModuleType]:
    for path in (path for folder in _folders for path in sorted(folder.glob("[!.]*.py"))):
        try:
            statements = ast.parse(path.read_bytes()).body
        except SyntaxError as error:
            raise AmtError(f"{path}, line {error.lineno}: {error.msg}") from error
        if any(isinstance(one, ast.ClassDef | ast.FunctionDef) and is_called(one.name, name) for one in statements):
            yield _imported(path)


def _imported(path: Path) -> ModuleType:
    try:
        module = importlib.import_module(path.stem)
    except Exception as error:  # whatever the user's code raises
        lines = [frame.lineno for frame in traceback.extract_tb(error.__traceback__) if frame.filename == str(path)]
        where = f"{path}, line {lines[-1]}" if lines else path
        raise AmtError(f"{where}: {type(error).__name__}: {error}") from error
    if getattr(module, "__file__", None) != str(path):
        raise AmtError(f"{path}: has the name of another module; rename it")
    return module
