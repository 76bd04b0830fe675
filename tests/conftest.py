import os
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest
import soundfile
import torch
from hypothesis import settings

from amt.cli import main
from amt.data.sources import DataSettings, load_pieces
from amt.formats.note_table import format_tsv
from amt.music.frames import Frames
from amt.music.notes import Notes
from amt.music.performance import Performance
from amt.music.pitch import midi_to_hz
from amt.runtime.registry import lookup

ROOT = Path(__file__).parent.parent
TINY_NETWORK = [
    "batch={excerpts:2,frames:8}",
    "model.dense=16",
    "model.time_lstm=4",
    "model.filters=[2,2,2]",
    "model.shared=8",
    "trainer.enable_progress_bar=false",
    "trainer.accelerator=cpu",
]
TINY = ["data.clips={train:6,valid:2,test:2}", "data.clip_s=2.0", *TINY_NETWORK]
"""Overrides that make the default run take a second."""

settings.register_profile("quick", max_examples=40, deadline=None, derandomize=True, database=None)
settings.load_profile("quick")
torch.set_num_threads(1)


@pytest.fixture(scope="session", autouse=True)
def own_cache(tmp_path_factory):
    os.environ.update(AMT_CACHE=str(tmp_path_factory.mktemp("cache")), OMP_NUM_THREADS="1", PYTHONPATH=str(ROOT))


@pytest.fixture(autouse=True)
def seeded():
    torch.manual_seed(0)


@pytest.fixture(autouse=True)
def no_own_code(monkeypatch):
    """A folder of own code is added for good, so each test's is forgotten after it."""
    folders = []
    monkeypatch.setattr("amt.runtime.own_code._folders", folders)
    monkeypatch.setattr(sys, "path", list(sys.path))
    yield
    for path in (path for folder in folders for path in folder.glob("*.py")):
        sys.modules.pop(path.stem, None)


@pytest.fixture(scope="session")
def shared():
    """Outside recordings and label files, which are not part of the project."""
    folder = ROOT.parent / "shared"
    if not folder.is_dir():
        pytest.skip("no outside recordings beside the checkout")
    return folder


@pytest.fixture(scope="session")
def tiny_run(tmp_path_factory, own_cache):
    folder = tmp_path_factory.mktemp("run") / "tiny"
    assert main(["train", *TINY, "trainer.max_steps=4", f"run_dir={folder}"]) == 0
    return folder


@pytest.fixture
def refused(capsys):
    """Runs a command that must fail with one line, and returns that line."""

    def run(*arguments):
        capsys.readouterr()
        assert main([str(argument) for argument in arguments]) == 1
        (line,) = capsys.readouterr().err.splitlines()
        return line

    return run


def command(*arguments, **settings):
    """Run `amt` in a process of its own."""
    return subprocess.run([sys.executable, "-m", "amt", *map(str, arguments)], capture_output=True, **settings)


def play(notes, rate=16000, duration_s=None, tuning_hz=440.0):
    """Decaying harmonic tones, made without the project's synthesiser."""
    samples = np.zeros(round((duration_s or notes.end_s + 0.5) * rate))
    for note in notes:
        time = np.arange(round((note.offset_s - note.onset_s) * rate)) / rate
        hz = midi_to_hz(note.pitch, tuning_hz)
        tone = sum(np.sin(2 * np.pi * k * hz * time + k * k) / k for k in range(1, 9) if k * hz < rate / 2)
        envelope = np.exp(-1.5 * time) * np.minimum(1, np.minimum(time, time[::-1]) / 0.005)
        samples[round(note.onset_s * rate) :][: len(time)] += 0.1 * tone * envelope
    return samples.astype(np.float32)


def tune(count=8, seed=0):
    """Two voices, a new pair of notes every half second."""
    rng = np.random.default_rng(seed)
    low = rng.integers(48, 64, count)
    high = low + rng.choice([4, 8, 9, 15, 16], count)
    onsets = np.tile(0.3 + 0.5 * np.arange(count), 2)
    return Notes.from_columns(onsets, onsets + 0.4, np.append(low, high))


def write_piece(path, notes=None, rate=16000):
    notes = notes or tune(4, seed=len(str(path.name)) + sum(path.name.encode()))
    path.parent.mkdir(parents=True, exist_ok=True)
    soundfile.write(path, play(notes, rate), rate)
    path.with_suffix(".notes.tsv").write_text(format_tsv(notes))
    return notes


def as_rows(notes):
    """Onset, offset, pitch, velocity and instrument."""
    return np.stack([notes.onset_s, notes.offset_s, notes.pitch, notes.velocity, notes.instrument], axis=1)


def pieces_of(name, root, **options):
    return load_pieces(DataSettings(name, {"root": root, **options}))


def ideal_scores(notes, frames, frame_s, pitches, heads=("frame", "onset", "velocity")):
    """What a perfect model would give."""
    grid = Frames(np.arange(frames) * frame_s, frame_s, pitches, len(pitches))
    return as_scores({name: lookup("heads", name)(name).target(Performance(notes), grid) for name in heads})


def as_scores(heads):
    frames, width = heads["frame"].shape
    scores = np.zeros(frames, [(name, np.float32, (width,)) for name in heads])
    for name, values in heads.items():
        scores[name] = values
    return scores
