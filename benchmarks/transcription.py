"""Files to notes alone, against Basic Pitch on ONNX Runtime."""

import subprocess
import sys
import tempfile
from collections.abc import Iterator
from functools import partial
from pathlib import Path

import torch

import amt
from amt.metrics.notes import note_metrics
from benchmarks.material import NOTES_ALONE, write_music
from benchmarks.peers import Peer, peer_python
from benchmarks.timing import Case

_LEAST_F1 = 0.7


def _require_notes(reference: amt.Notes, found: amt.Notes) -> None:
    if (f1 := note_metrics(reference, found)["note_f1"]) < _LEAST_F1:
        raise AssertionError(f"note F1 is {f1:.2f}, under {_LEAST_F1}")


def transcribe(device: torch.device) -> Iterator[Case]:
    with tempfile.TemporaryDirectory() as folder, Peer("basic_pitch") as peer:
        ours = partial(amt.load("fast", str(device)).transcribe, find=NOTES_ALONE)
        for name, seconds, rate, channels in (
            ("short.wav", 10, 44100, 2),
            ("mono.flac", 60, 16000, 1),
            ("long.flac", 300, 44100, 2),
        ):
            path = Path(folder, name)
            _require_notes(write_music(path, seconds, rate, channels), ours(path).notes)
            yield Case(
                f"{seconds} s, {rate} Hz x {channels}",
                partial(ours, path),
                {"Basic Pitch": partial(peer.transcribe, path, Path(folder))},
            )


def cold_start(device: torch.device) -> Iterator[Case]:
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, "take.wav")
        reference = write_music(path, 30)

        def run(*command: object) -> None:
            Path(folder, "take_basic_pitch.mid").unlink(missing_ok=True)
            subprocess.run(list(map(str, command)), check=True, capture_output=True)

        peer = partial(run, peer_python().with_name("basic-pitch"), folder, path, "--model-serialization", "onnx")
        command = (sys.executable, "-m", "amt", "transcribe", path, "--find", "notes", "--force")
        for model in ("fast", "accurate"):
            ours = partial(run, *command, "--model", model)
            ours()
            _require_notes(reference, amt.read_notes(path.with_suffix(".mid")))
            yield Case(f"30 s, {model}", ours, {"Basic Pitch": peer})
