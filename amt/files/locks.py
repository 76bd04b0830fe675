"""One run at a time in a folder."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from filelock import FileLock, Timeout

from amt.errors import AmtError


@contextmanager
def exclusive(folder: Path) -> Iterator[None]:
    """Make the folder and hold it. The system lets go of the lock when the process ends, however it ends."""
    folder.mkdir(parents=True, exist_ok=True)
    lock = FileLock(folder / ".amt.lock")
    try:
        lock.acquire(timeout=0)
    except Timeout:
        raise AmtError(f"{folder}: is in use by another run; wait for it, or choose another run_dir") from None
    try:
        yield
    finally:
        lock.release()
