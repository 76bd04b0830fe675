"""Fetching and unpacking an archive."""

import hashlib
import shutil
import tarfile
import tempfile
from pathlib import Path, PurePosixPath, PureWindowsPath

import requests
from tqdm import tqdm

from amt.errors import AmtError

_ATTEMPTS = 5
_TIMEOUT_S = 60


def download(url: str, path: Path, md5: str) -> None:
    """Fetch to `path`, going on from what an earlier attempt left. The file appears only once its md5 is right."""
    partial = path.with_name(path.name + ".part")
    for attempt in range(1, _ATTEMPTS + 1):
        try:
            _fetch(url, partial)
            break
        except requests.RequestException as error:
            by_hand = f"or fetch the archive by hand, save it as {path} and run the same command again"
            if error.response is not None:
                status = error.response.status_code
                raise AmtError(f"{url}: the download failed (HTTP {status}); set data.url, {by_hand}") from error
            if attempt == _ATTEMPTS:
                cause = type(error).__name__
                raise AmtError(f"{url}: the download failed ({cause}); try again to resume it, {by_hand}") from error
    if not has_md5(partial, md5):
        partial.unlink()
        raise AmtError(f"{url}: the download does not have the md5 {md5}, and was deleted; run the same command again")
    partial.replace(path)


def has_md5(path: Path, md5: str) -> bool:
    with open(path, "rb") as file:
        return hashlib.file_digest(file, lambda: hashlib.md5(usedforsecurity=False)).hexdigest() == md5


def _fetch(url: str, partial: Path) -> None:
    have = partial.stat().st_size if partial.exists() else 0
    headers = {"Accept-Encoding": "identity"} | ({"Range": f"bytes={have}-"} if have else {})
    with requests.get(url, headers=headers, stream=True, timeout=_TIMEOUT_S) as response:
        if response.status_code == requests.codes.range_not_satisfiable:  # it is all here already
            return
        response.raise_for_status()
        have = have if response.status_code == requests.codes.partial_content else 0
        total = have + int(response.headers.get("Content-Length", 0))
        with (
            open(partial, "ab" if have else "wb") as file,
            tqdm(desc="Downloading", total=total, initial=have, unit="B", unit_scale=True, disable=None) as bar,
        ):
            for chunk in response.iter_content(1 << 16):
                bar.update(file.write(chunk))


def unpack(archive: Path, folder: Path) -> None:
    """Unpack into a new `folder`, which appears only once complete. Only plain files inside it are allowed."""
    for stale in folder.parent.glob(".unpacking-*"):  # left by a run that was killed
        shutil.rmtree(stale)
    with tempfile.TemporaryDirectory(prefix=".unpacking-", dir=folder.parent) as scratch:
        top = Path(scratch, "top")
        try:
            with tarfile.open(archive, "r|*") as members:
                for member in members:
                    name = PureWindowsPath(member.name)  # which knows both kinds of separator
                    if name.anchor or ".." in name.parts or not (member.isfile() or member.isdir()):
                        raise AmtError(
                            f"{archive}: refusing to unpack {member.name!r}, which is a link or lies outside"
                        )
                    if source := members.extractfile(member):
                        target = top / PurePosixPath(member.name)
                        target.parent.mkdir(parents=True, exist_ok=True)
                        with open(target, "wb") as file:
                            shutil.copyfileobj(source, file)
        except (tarfile.TarError, EOFError) as error:
            raise AmtError(f"{archive}: is damaged or cut off ({error})") from error
        top.rename(folder)
