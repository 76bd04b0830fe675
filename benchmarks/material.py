"""Seeded inputs."""

from pathlib import Path

import numpy as np
import soundfile
import soxr

from amt.music.notes import Notes
from amt.synthesis.clips import Studio

_CLIP_S = 10


def write_music(path: Path, seconds: int, rate: int = 44100, channels: int = 2) -> Notes:
    """A recording of piano, guitar and ensembles, which repeats after a minute, and its notes."""
    studio = Studio({"piano": 2, "guitar": 1, "chorale": 1}, _CLIP_S)
    seeds = [(index % 6,) for index in range(-(-seconds // _CLIP_S))]
    clips = {seed: (soxr.resample(*studio.audio(seed), rate), studio.notes(seed)) for seed in set(seeds)}
    with soundfile.SoundFile(path, "w", rate, channels) as file:
        for index, seed in enumerate(seeds):
            file.write(np.outer(clips[seed][0][: (seconds - index * _CLIP_S) * rate], np.linspace(1, 0.8, channels)))
    return Notes.join(clips[seed][1].excerpt(-index * _CLIP_S, np.inf) for index, seed in enumerate(seeds)).clip(
        seconds
    )
