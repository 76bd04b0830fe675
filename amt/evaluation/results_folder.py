"""A folder of results. The same evaluation or sweep may be repeated in it, and then replaces the files it wrote."""

import hashlib
import json
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from pathlib import Path

from amt.files.atomic import require_absent, write_text
from amt.files.locks import exclusive

_RECORD = ".amt-evaluation.json"


@contextmanager
def claimed(folder: Path, outputs: Sequence[Path], settings: str, force: bool) -> Iterator[None]:
    """Hold the folder while `outputs` are written, having refused any that would replace someone's work."""
    identity = hashlib.sha256(settings.encode()).hexdigest()
    with exclusive(folder):
        before = _digests(folder, outputs)
        own = _recorded(folder).get(identity, {})
        if not force:
            require_absent(folder / name for name, digest in before.items() if own.get(name) != digest)
        try:
            yield
        finally:  # also after a failure, whose files must not stand in the way of the next attempt
            write_text(folder / _RECORD, json.dumps({identity: _digests(folder, outputs)}, indent=2) + "\n")


def _digests(folder: Path, outputs: Sequence[Path]) -> dict[str, str]:
    digests = {}
    for path in outputs:
        with suppress(FileNotFoundError), open(path, "rb") as file:
            digests[path.relative_to(folder).as_posix()] = hashlib.file_digest(file, "sha256").hexdigest()
    return digests


def _recorded(folder: Path) -> dict[str, dict[str, str]]:
    try:
        return json.loads((folder / _RECORD).read_text())
    except FileNotFoundError, ValueError:
        return {}
