"""Recognising a recording by its content, wherever it has moved and whatever it is called.

A piece has two fingerprints, of its audio and of its labels, so it is still known when either has been converted
or corrected. They are hashes, from which neither a name nor any music can be read.
"""

import hashlib
import json
import os
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Sequence
from pathlib import Path

import numpy as np

from amt.data.pieces import Piece
from amt.music.notes import Notes
from amt.music.performance import Performance

_BLOCKS = 16
_BLOCK_BYTES = 1 << 16
_LEAST_NOTES = 8  # different recordings of a single note or chord may well have the same labels
_STEP_S = 0.0103  # no round number, so that the times of music on a grid do not fall between two steps


def piece_fingerprints(piece: Piece, notes: Notes) -> frozenset[str]:
    found = {audio_fingerprint(piece)}
    if len(notes) >= _LEAST_NOTES:
        found.add(_labels_fingerprint(notes))
    return frozenset(found)


def identity_of(pieces: Sequence[Piece], labels: Callable[[Piece], Performance]) -> dict[str, str]:
    """Digests of a data set's names and splits, of its audio and of its labels."""
    recorded = [piece for piece in pieces if not piece.generated]
    tables = ({name: table.digest() for name, table in labels(piece).tables().items()} for piece in recorded)
    return {
        "pieces": names_digest(pieces),
        "audio": _digest(audio_fingerprint(piece).encode() for piece in recorded),
        "labels": _digest(repr(digests).encode() for digests in tables),
    }


def names_digest(pieces: Sequence[Piece]) -> str:
    return hashlib.sha256(json.dumps([(piece.name, piece.split) for piece in pieces]).encode()).hexdigest()


def audio_fingerprint(piece: Piece) -> str:
    audio = piece.audio()
    if isinstance(audio, tuple):
        return _digest([np.asarray(audio[0]).tobytes()])
    if isinstance(audio, str | os.PathLike):
        return _digest(_blocks(Path(audio)))
    return _digest([audio.read()])


def same_audio(pieces: Sequence[Piece]) -> Iterator[tuple[Piece, Piece]]:
    """Each piece whose audio file is a copy of an earlier one's, after that one. Only files of one size are read."""
    by_size = defaultdict(list)
    for piece in pieces:
        if not piece.generated and isinstance(audio := piece.audio(), Path) and os.access(audio, os.R_OK):
            by_size[audio.stat().st_size].append(piece)
    originals: dict[str, Piece] = {}
    for piece in (piece for alike in by_size.values() if len(alike) > 1 for piece in alike):
        original = originals.setdefault(audio_fingerprint(piece), piece)
        if original is not piece:
            yield original, piece


def _labels_fingerprint(notes: Notes) -> str:
    """From sums, which the rounding of another label format leaves as they are."""
    counts = np.bincount(np.rint(notes.pitch).astype(int))
    timing = np.rint(np.array([notes.onset_s.mean(), notes.onset_s.std()]) / _STEP_S).astype(int)
    return _digest([repr((counts.tolist(), timing.tolist())).encode()])


def _blocks(path: Path) -> Iterable[bytes]:
    """A file's size and evenly spread parts of it, since a data set may hold a hundred gigabytes."""
    size = path.stat().st_size
    yield str(size).encode()
    with open(path, "rb") as file:
        for start in range(0, size, max(size // _BLOCKS, _BLOCK_BYTES)):
            file.seek(start)
            yield file.read(_BLOCK_BYTES)


def _digest(parts: Iterable[bytes]) -> str:
    return hashlib.sha256(b"".join(parts)).hexdigest()[:16]
