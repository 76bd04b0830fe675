"""Basic Pitch and Harmonica, at their defaults, in an environment of their own.

Run as a script there, this file is the other end: it reads a recording's path and an output path from each line.
"""

import contextlib
import json
import os
import shutil
import subprocess
import sys
from pathlib import Path

PEERS = ("basic_pitch", "harmonica_nano", "harmonica_medium")
_NEEDS = "torch==2.13.0 onnxruntime librosa mir_eval pretty_midi resampy<0.4.3 scikit-learn setuptools<80"
_NEEDS += " nnAudio loguru omegaconf symusic typer"
_BASIC_PITCH_PARAMETERS = 16_782  # as its paper gives


class PeersMissingError(Exception):
    """The peers could not be installed."""


def peer_python() -> Path:
    """`$AMT_PEER_PYTHON`, or an environment made on first use."""
    from amt.data.cache import cache_folder

    if given := os.environ.get("AMT_PEER_PYTHON"):
        return Path(given)
    folder = cache_folder(None) / "peers"
    python = folder / ("Scripts" if os.name == "nt" else "bin") / "python"
    if not shutil.which("basic-pitch", path=python.parent):
        print(f"Installing the peers into {folder}", file=sys.stderr)
        pip = [python, "-m", "pip", "install", "--disable-pip-version-check", "--retries", "1"]
        # Their own requirements would add TensorFlow and ask for other Pythons.
        peers = ["--no-deps", "--ignore-requires-python", "basic-pitch==0.4.0", "harmonica-amt==0.3.0"]
        for command in ([sys.executable, "-m", "venv", folder], [*pip, *_NEEDS.split()], [*pip, *peers]):
            done = subprocess.run(command, stdout=subprocess.PIPE, stderr=subprocess.STDOUT, text=True, check=False)
            if done.returncode:
                last_line = done.stdout.strip().rpartition("\n")[2]
                raise PeersMissingError(f"the peers cannot be installed ({last_line}); set AMT_PEER_PYTHON")
    return python


class Peer(subprocess.Popen):
    """A loaded peer that waits for recordings."""

    def __init__(self, name: str) -> None:
        pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "stderr": subprocess.DEVNULL}
        super().__init__([peer_python(), "-I", __file__, name], text=True, **pipes)
        self.name = name
        self.parameters = 0

    def transcribe(self, path: Path, out: Path) -> None:
        out.mkdir(parents=True, exist_ok=True)
        print(json.dumps([str(path), str(out / f"{path.stem}.notes.tsv")]), file=self.stdin, flush=True)
        if not (answer := self.stdout.readline()):
            raise RuntimeError(f"{self.name} failed on {path}")
        self.parameters = int(answer)


def _load(name: str):
    if name == "basic_pitch":
        from basic_pitch import FilenameSuffix, build_icassp_2022_model_path, inference

        model = inference.Model(build_icassp_2022_model_path(FilenameSuffix.onnx))
        return lambda path: inference.predict(path, model)[2], _BASIC_PITCH_PARAMETERS

    import torch
    from harmonica import Harmonica

    torch.autocast = lambda **_: contextlib.nullcontext()  # it asks for bfloat16, which some processors lack
    harmonica = Harmonica(name.partition("_")[2])

    def transcribe(path: Path):
        found = harmonica.transcribe(path)
        return zip(found.onsets, found.offsets, found.pitches, strict=True)

    modules = [value for value in (harmonica, *vars(harmonica).values()) if isinstance(value, torch.nn.Module)]
    return transcribe, sum(weight.numel() for weight in torch.nn.ModuleList(modules).parameters())


if __name__ == "__main__":
    answers = sys.stdout
    with contextlib.redirect_stdout(sys.stderr):
        transcribe, parameters = _load(sys.argv[1])
        for line in sys.stdin:
            recording, output = map(Path, json.loads(line))
            output.write_text(
                "".join(f"{on:.4f}\t{off:.4f}\t{int(key)}\n" for on, off, key, *_ in transcribe(recording))
            )
            print(parameters, file=answers, flush=True)
