"""Drawing training excerpts with their targets."""

import tempfile
from collections.abc import Iterator
from itertools import count
from pathlib import Path

import numpy as np
import soundfile
import soxr
import torch

from amt import Result
from amt.data.augmentation import Augmentation
from amt.data.batches import Batches, BatchSettings
from amt.data.cache import Cache
from amt.data.mixture import Mixture
from amt.data.sets.folder import folder
from amt.music.grid import frame_times, piano_roll
from amt.runtime.model_file import build_model
from benchmarks.material import write_music
from benchmarks.timing import Case, require_close

_SECONDS = 300
_EXCERPTS = 32
_FRAMES = 321
_NETWORK = {"name": "deepcomplex", "filters": [1], "kernels": [1], "strides": [1], "pools": [1], "dense": 1}


def loader(device: torch.device) -> Iterator[Case]:
    """The peer seeks in a WAV file like MusicNet's, resamples with soxr, and slices a ready piano roll."""
    model = build_model({"name": "fft"}, _NETWORK)
    signature = model.signature
    margin = model.margin_frames
    with tempfile.TemporaryDirectory() as scratch:
        path = Path(scratch, "set/a.wav")
        path.parent.mkdir()
        notes = write_music(path, _SECONDS, channels=1)
        Result(notes).save(path.with_suffix(".notes.tsv"))
        pieces = folder(path.parent)
        cache = Cache(Path(scratch, "cache"), signature.sample_rate)
        batches = Batches(Mixture([(pieces, 1.0)], cache), model, Augmentation(), BatchSettings(_EXCERPTS, _FRAMES), 0)
        oracle = soxr.resample(soundfile.read(path)[0], 44100, signature.sample_rate)
        require_close(torch.tensor(cache.samples(pieces[0])).double(), torch.tensor(oracle), 1e-3)
        roll = piano_roll(notes, frame_times(_SECONDS, signature.frame_s), signature.pitches).astype(np.float32)
        rng = np.random.default_rng(0)
        steps = count()
        file_hop = 4 * signature.hop_samples

        def peer() -> object:
            starts = rng.integers(len(roll) - _FRAMES - 2 * margin, size=_EXCERPTS)
            length = (_FRAMES + 2 * margin) * file_hop
            parts = (soundfile.read(path, length, file_hop * start, dtype="float32")[0] for start in starts)
            samples = np.stack([soxr.resample(part, 4, 1) for part in parts])
            return samples, np.stack([roll[start + margin :][:_FRAMES] for start in starts])

        yield Case(f"{_EXCERPTS} x 4 s", lambda: batches[next(steps)], {"soundfile+soxr": peer})
