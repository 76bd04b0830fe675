"""Files to notes, against Basic Pitch on ONNX Runtime, which lives in an environment of its own."""

import os
import shutil
import subprocess
import sys
import tempfile
import venv
from collections.abc import Iterator
from functools import partial
from pathlib import Path

import torch

import amt
from amt.data.cache import cache_folder
from amt.metrics.notes import note_metrics
from benchmarks.material import write_music
from benchmarks.timing import Case

_LEAST_F1 = 0.7
_PEER_SERVER = """
import contextlib, sys
from basic_pitch import FilenameSuffix, build_icassp_2022_model_path
from basic_pitch.inference import Model, predict
model = Model(build_icassp_2022_model_path(FilenameSuffix.onnx))
for line in sys.stdin:
    with contextlib.redirect_stdout(sys.stderr):
        predict(line.strip(), model)
    print(flush=True)
"""


def peer_python() -> Path:
    """`$AMT_PEER_PYTHON`, or an environment made on first use. Basic Pitch's own requirements would add TensorFlow."""
    if given := os.environ.get("AMT_PEER_PYTHON"):
        return Path(given)
    folder = cache_folder(None) / "basic-pitch"
    python = folder / ("Scripts" if os.name == "nt" else "bin") / "python"
    if not shutil.which("basic-pitch", path=python.parent):
        venv.create(folder, with_pip=True)
        needs = ["onnxruntime", "librosa", "mir_eval", "pretty_midi", "resampy<0.4.3", "scikit-learn", "setuptools<80"]
        for packages in (needs, ["--no-deps", "--ignore-requires-python", "basic-pitch==0.4.0"]):
            subprocess.run([python, "-m", "pip", "install", "-qq", *packages], check=True)
    return python


def _require_notes(reference: amt.Notes, found: amt.Notes) -> None:
    if (f1 := note_metrics(reference, found)["note_f1"]) < _LEAST_F1:
        raise SystemExit(f"note F1 is {f1:.2f}, under {_LEAST_F1}")


def transcribe(device: torch.device) -> Iterator[Case]:
    model, pipes = (
        amt.load("fast", str(device)),
        {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "stderr": subprocess.DEVNULL},
    )
    with (
        tempfile.TemporaryDirectory() as folder,
        subprocess.Popen([peer_python(), "-c", _PEER_SERVER], text=True, **pipes) as server,
    ):

        def peer(path: Path) -> None:
            print(path, file=server.stdin, flush=True)
            if not server.stdout.readline():
                raise SystemExit("Basic Pitch failed")

        for name, seconds, rate, channels in (
            ("short.wav", 10, 44100, 2),
            ("mono.flac", 60, 16000, 1),
            ("long.flac", 300, 44100, 2),
        ):
            path = Path(folder, name)
            _require_notes(write_music(path, seconds, rate, channels), model.transcribe(path).notes)
            yield Case(
                f"{seconds} s, {rate} Hz x {channels}",
                partial(model.transcribe, path),
                {"Basic Pitch": partial(peer, path)},
            )


def cold_start(device: torch.device) -> Iterator[Case]:
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, "take.wav")
        reference = write_music(path, 30)

        def run(*command: object) -> None:
            Path(folder, "take_basic_pitch.mid").unlink(missing_ok=True)
            subprocess.run(list(map(str, command)), check=True, capture_output=True)

        peer = partial(run, peer_python().with_name("basic-pitch"), folder, path, "--model-serialization", "onnx")
        for model in ("fast", "accurate"):
            ours = partial(run, sys.executable, "-m", "amt", "transcribe", path, "--model", model, "--force")
            ours()
            _require_notes(reference, amt.read_notes(path.with_suffix(".mid")))
            yield Case(f"30 s, {model}", ours, {"Basic Pitch": peer})
