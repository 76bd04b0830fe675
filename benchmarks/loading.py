"""Drawing training excerpts with their targets."""

import tempfile
from collections.abc import Iterator
from itertools import count
from pathlib import Path

import numpy as np
import soundfile
import soxr
import torch

from amt.data.augmentation import Augmentation
from amt.data.batches import Batches
from amt.data.cache import Cache
from amt.data.sets.folder import folder
from amt.files.atomic import write_text
from amt.formats.note_table import format_tsv
from amt.inference.scorer import Signature
from amt.music.grid import frame_times, piano_roll
from benchmarks.material import write_music
from benchmarks.timing import Case, require_close

_SIGNATURE = Signature(11025, 128, 21, 104, ("frame",), 0, 0, True)
_SECONDS, _EXCERPTS, _FRAMES, _MARGIN = 300, 32, 321, 16


def loader(device: torch.device) -> Iterator[Case]:
    """The peer seeks in a WAV file like MusicNet's, resamples with soxr, and slices a ready piano roll."""
    with tempfile.TemporaryDirectory() as scratch:
        path = Path(scratch, "set/a.wav")
        path.parent.mkdir()
        notes = write_music(path, _SECONDS, channels=1)
        write_text(path.with_suffix(".notes.tsv"), format_tsv(notes))
        pieces, cache = folder(str(path.parent)), Cache(Path(scratch, "cache"), 11025)
        batches = Batches([(pieces, 1.0)], cache, _SIGNATURE, Augmentation(), _EXCERPTS, _FRAMES, _MARGIN, 0)
        oracle = soxr.resample(soundfile.read(path)[0], 44100, 11025)
        require_close(torch.tensor(cache.samples(pieces[0])).double(), torch.tensor(oracle), 1e-3)
        roll = piano_roll(notes, frame_times(_SECONDS, _SIGNATURE.frame_s), _SIGNATURE.pitches).astype(np.float32)
        rng, steps = np.random.default_rng(0), count()

        def peer() -> object:
            starts = rng.integers(len(roll) - _FRAMES - 2 * _MARGIN, size=_EXCERPTS)
            parts = (soundfile.read(path, 4 * batches.samples, 512 * start, dtype="float32")[0] for start in starts)
            return np.stack([soxr.resample(part, 4, 1) for part in parts]), np.stack(
                [roll[start + _MARGIN :][:_FRAMES] for start in starts]
            )

        yield Case(f"{_EXCERPTS} x 4 s", lambda: batches[next(steps)], {"soundfile+soxr": peer})
