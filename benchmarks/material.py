"""Seeded inputs."""

import math
from pathlib import Path

import numpy as np
import soundfile
import soxr

from amt.music.notes import Notes
from amt.synthesis.studio import Studio

NOTES_ALONE = ("notes",)
"""What to `find` where a note model is measured, so that no stage adds to its time or changes its notes."""

_CLIP_S = 10
_DIFFERENT_CLIPS = 6


def write_music(path: Path, seconds: int, rate: int = 44100, channels: int = 2, piece: int = 0) -> Notes:
    """A recording of piano, guitar and ensembles, which repeats after a minute, and its notes."""
    studio = Studio({"piano": 2, "guitar": 1, "chorale": 1}, _CLIP_S)
    clips = []
    for number in range(min(math.ceil(seconds / _CLIP_S), _DIFFERENT_CLIPS)):
        seed = piece * _DIFFERENT_CLIPS + number
        clips.append((soxr.resample(*studio.audio((seed,)), rate), studio.labels((seed,)).notes))
    channel_gains = np.linspace(1, 0.8, channels)
    placed = []
    with soundfile.SoundFile(path, "w", rate, channels) as file:
        for index, start_s in enumerate(range(0, seconds, _CLIP_S)):
            samples, notes = clips[index % _DIFFERENT_CLIPS]
            file.write(np.outer(samples[: (seconds - start_s) * rate], channel_gains))
            placed.append(notes.retimed(origin_s=0, start_s=start_s))
    return Notes.join(placed).clip(seconds)
