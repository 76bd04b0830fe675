"""Writing files, under the rule that every command keeps.

A file is written whole or not at all, and one that exists is replaced only with `--force`.
"""

import os
import secrets
from collections.abc import Callable, Iterable, Iterator, Mapping
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path
from typing import BinaryIO

from amt.errors import AmtError


def require_absent(paths: Iterable[Path]) -> None:
    """Refuse, before any slow work, to write where a file is."""
    for path in paths:
        if os.path.lexists(path):
            raise _exists(path)


@contextmanager
def replacing(path: Path, overwrite: bool = True) -> Iterator[Path]:
    """Yield a scratch path that becomes `path` when the block ends without an error.

    Without `overwrite`, only the first of several processes that write one path gets it.
    """
    scratch = path.with_name(f".{secrets.token_hex(6)}.part")
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        yield scratch
        if not overwrite:
            _claim(path)
        os.replace(scratch, path)
    except OSError as error:
        raise AmtError(f"{path}: cannot be written: {error.strerror or error}") from error
    finally:
        with suppress(OSError):
            scratch.unlink()


def write_files(writers: Mapping[Path, Callable[[BinaryIO], object]], overwrite: bool = True) -> None:
    """None of the files appears until all are complete, so a full disk leaves nothing in the way of a retry."""
    with ExitStack() as stack:
        for path, write in writers.items():
            scratch = stack.enter_context(replacing(path, overwrite))
            with open(scratch, "wb") as file:
                write(file)


def write_text(path: Path, text: str) -> None:
    """As UTF-8. Bytes of a file's name that are not UTF-8 are written as escapes."""
    with replacing(path) as scratch:
        scratch.write_text(text, encoding="utf-8", errors="backslashreplace", newline="\n")


def _claim(path: Path) -> None:
    try:
        path.touch(exist_ok=False)
    except FileExistsError:
        raise _exists(path) from None


def _exists(path: Path) -> AmtError:
    return AmtError(f"{path}: exists; add --force to replace it")
