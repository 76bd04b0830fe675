"""The GPU tests, the table of benchmarks, and the GPU's own targets: `python -m benchmarks.gpu`."""

import argparse
import subprocess
import sys
import tempfile
import time
from pathlib import Path
from unittest import mock

import numpy as np
import soundfile
import torch

import amt
from amt.audio.files import write_wav
from amt.cli import main as amt_main
from amt.runtime.torch_scorer import choose_device
from amt.training.module import TaskModule
from benchmarks.material import write_music

_THESIS_EPOCHS = 100
_THESIS_STEPS = 1000
_BATCH_FRAMES = 321
_PIECE_S = 360
_RATE = 11025
_BUSY = ["nvidia-smi", "--query-gpu=utilization.gpu", "--format=csv,noheader,nounits", "-i", "0", "-lms", "100"]


def write_pieces(folder: Path, hours: float) -> None:
    """Noise with a piano's density of labels, of which six pieces validate and three test, as in MusicNet."""
    seconds = min(_PIECE_S, hours * 300)
    for number in range(round(hours * 3600 / seconds)):
        path = folder / ("test" if number < 3 else "valid" if number < 9 else "train") / f"{number}.wav"
        if not path.with_suffix(".notes.tsv").exists():
            path.parent.mkdir(parents=True, exist_ok=True)
            rng = np.random.default_rng(number)
            pitches = rng.integers(40, 80, round(8 * seconds))
            labels = "".join(f"{index / 8}\t{index / 8 + 0.5}\t{pitch}\n" for index, pitch in enumerate(pitches))
            with open(path, "wb") as file:
                write_wav(file, [rng.uniform(-0.1, 0.1, round(seconds * _RATE))], _RATE)
            path.with_suffix(".notes.tsv").write_text(labels)


def training(device: torch.device, folder: Path, steps: int, overrides: list[str]) -> None:
    """Two epochs of the thesis's recipe, and the start of a third. The second is timed, with its validation."""
    marks = {}
    start_batch = TaskModule.on_train_batch_start
    watchers: list[subprocess.Popen[str]] = []

    def marking(module: TaskModule, batch: object, index: int) -> None:
        if (done := module.batches_done) in (steps, 2 * steps - 1, 2 * steps):
            if device.type == "cuda":
                torch.cuda.synchronize()
            marks[done] = time.perf_counter()
            if device.type == "cuda" and done == steps:
                watchers.append(subprocess.Popen(_BUSY, stdout=subprocess.PIPE, text=True))
            elif watchers:
                watchers[0].terminate()
        start_batch(module, batch, index)

    with tempfile.TemporaryDirectory() as run, mock.patch.object(TaskModule, "on_train_batch_start", marking):
        data = ["data=folder", f"data.root={folder}", f"data.cache_dir={folder}/.cache", f"data.epoch_steps={steps}"]
        limits = [f"trainer.max_steps={2 * steps + 1}", f"trainer.accelerator={device.type}", f"run_dir={run}"]
        began = time.perf_counter()
        if amt_main(["train", "experiment=thesis_lstm_cqt", *data, *limits, *overrides]):
            sys.exit(1)
        whole_s = time.perf_counter() - began
    step_s = (marks[2 * steps - 1] - marks[steps]) / (steps - 1)
    pause_s = marks[2 * steps] - marks[2 * steps - 1] - step_s
    once_s = whole_s - 2 * (steps * step_s + pause_s)
    total_s = once_s + _THESIS_EPOCHS * (_THESIS_STEPS * step_s + pause_s)
    print(
        f"{_BATCH_FRAMES / step_s:,.0f} frames a second, {pause_s:.2f} s an epoch to validate and save, and "
        f"{once_s:.0f} s to start and finish: the thesis's schedule would take {total_s / 60:.1f} min (target 5)"
    )
    if watchers:
        busy = [float(line) for line in watchers[0].communicate()[0].split()]
        print(f"the GPU was {np.mean(busy[3:]):.0f}% busy within the epoch (target 90)")  # the first look back too far


def inference(device: torch.device, seconds: int) -> None:
    """From an array of music at 16 kHz to its notes."""
    model = amt.load("accurate", str(device))
    with tempfile.TemporaryDirectory() as folder:
        write_music(path := Path(folder, "music.wav"), seconds, 16000, channels=1)
        audio = soundfile.read(path, dtype="float32")
    model.transcribe(audio)
    start = time.perf_counter()
    model.transcribe(audio)
    print(f"accurate: {seconds / (time.perf_counter() - start):,.0f}x real time (target 2,000)")


def main() -> None:
    parser = argparse.ArgumentParser("python -m benchmarks.gpu", description=__doc__)
    parser.add_argument("overrides", nargs="*", metavar="KEY=VALUE", help="for the training run, such as compile=false")
    parser.add_argument("--rehearse", action="store_true", help="run the GPU's own targets on the CPU, in small")
    parser.add_argument(
        "--keep", type=Path, metavar="DIR", help="keep the 34 hours of audio (6 GB) there, for next time"
    )
    options = parser.parse_args()
    device = choose_device("cpu" if options.rehearse else "cuda")
    if not options.rehearse:
        for module in (["pytest", "-k", "gpu"], ["benchmarks", "--device", "cuda"]):
            subprocess.run([sys.executable, "-m", *module], check=True)
    with tempfile.TemporaryDirectory() as scratch:
        folder = options.keep or Path(scratch)
        write_pieces(folder, 0.005 if options.rehearse else 34)
        training(
            device, folder, 2 if options.rehearse else 3000, [f"compile={not options.rehearse}", *options.overrides]
        )
    inference(device, 5 if options.rehearse else 1800)


if __name__ == "__main__":
    try:
        main()
    except amt.AmtError as error:
        sys.exit(str(error))
