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


def piano_playing(seconds: int) -> Notes:
    """About 13 notes a second, with rubato: sixteenths over a bass and chords, in 4/4 near 100. The key changes."""
    rng = np.random.default_rng(0)
    scale = np.array([0, 2, 4, 5, 7, 9, 11])
    rows = []
    for bar in range(seconds // 2):
        root = (0, 3, 4, 0, 5, 1, 4, 0)[bar % 8]
        run = root + 28 + np.cumsum(rng.choice([-1, 1], 16)).clip(-4, 7)
        placed = [(step / 4, 0.25, degree) for step, degree in enumerate(run)]
        placed += [(beat, 0.9, root + degree) for beat in range(4) for degree in (21, 23, 25)]
        placed += [(beat, 2, root + 14 + 2 * beat) for beat in (0, 2)]
        for start, length, degree in placed:
            pitch = 12 * (degree // 7) + scale[degree % 7] + 22 + 3 * (bar // 32 % 2)
            rows.append((4 * bar + start, 4 * bar + start + length, pitch, rng.integers(50, 90)))
    played = np.array(rows, dtype=float)
    beats = played[:, :2] + rng.normal(0, 0.015, (len(rows), 1))
    played[:, :2] = 1 + 0.6 * beats + 0.15 * np.sin(beats / 2.5)
    return Notes(played).clip(seconds)
