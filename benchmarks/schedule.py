"""How long the thesis's schedule would take on a data set of MusicNet's size, and how busy it keeps a GPU."""

import argparse
import subprocess
import sys
import tempfile
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from unittest import mock

import numpy as np
import torch

from amt.audio.files import write_wav
from amt.cli import main as amt_main
from amt.training.module import TaskModule
from benchmarks.timing import add_device_option

_THESIS_EPOCHS = 100
_THESIS_STEPS = 1000
_BATCH_FRAMES = 321
_PIECE_S = 360
_RATE = 11025
_BUSY = ["nvidia-smi", "--query-gpu=utilization.gpu", "--format=csv,noheader,nounits", "-i", "0", "-lms", "100"]


def write_pieces(folder: Path, hours: float) -> None:
    """Noise with a piano's density of labels, of which six pieces validate and three test, as in MusicNet."""
    seconds = min(_PIECE_S, hours * 300)

    def write(number: int) -> None:
        path = folder / ("test" if number < 3 else "valid" if number < 9 else "train") / f"{number}.wav"
        if path.with_suffix(".notes.tsv").exists():
            return
        path.parent.mkdir(parents=True, exist_ok=True)
        rng = np.random.default_rng(number)
        pitches = rng.integers(40, 80, round(8 * seconds))
        labels = "".join(f"{index / 8}\t{index / 8 + 0.5}\t{pitch}\n" for index, pitch in enumerate(pitches))
        with open(path, "wb") as file:
            write_wav(file, [rng.uniform(-0.1, 0.1, round(seconds * _RATE))], _RATE)
        path.with_suffix(".notes.tsv").write_text(labels)

    with ThreadPoolExecutor() as pool:
        list(pool.map(write, range(round(hours * 3600 / seconds))))


def time_training(device: torch.device, folder: Path, steps: int, overrides: list[str]) -> None:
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
    finish_s = began + whole_s - marks[2 * steps]
    total_s = once_s + _THESIS_EPOCHS * (_THESIS_STEPS * step_s + pause_s)
    print(
        f"{_BATCH_FRAMES / step_s:,.0f} frames a second, {pause_s:.2f} s an epoch to validate and save, "
        f"{once_s - finish_s:.0f} s to start and {finish_s:.0f} s to finish: "
        f"the thesis's schedule would take {total_s / 60:.1f} min (target 5)"
    )
    readings = watchers[0].communicate()[0].split()[3:] if watchers else []  # the first look back too far
    if busy := [int(reading) for reading in readings if reading.isdigit()]:
        print(f"the GPU was {np.mean(busy):.0f}% busy within the epoch (target 90)")


def main() -> None:
    parser = argparse.ArgumentParser("python -m benchmarks.schedule", description=__doc__)
    parser.add_argument("overrides", nargs="*", metavar="KEY=VALUE", help="for the training run, such as compile=false")
    add_device_option(parser)
    parser.add_argument("--hours", type=float, default=34, help="of audio; 34 take 6 GB with their cache")
    parser.add_argument("--steps", type=int, default=2000, help="in each of the two epochs")
    parser.add_argument("--keep", type=Path, metavar="DIR", help="keep the audio and its cache there, for next time")
    options = parser.parse_args()
    if options.steps < 2 or options.hours <= 0:
        parser.error("--steps must be at least 2, and --hours above 0")
    overrides = [f"compile={options.device.type == 'cuda'}", "trainer.enable_progress_bar=false", *options.overrides]
    with tempfile.TemporaryDirectory() as scratch:
        folder = options.keep or Path(scratch)
        write_pieces(folder, options.hours)
        time_training(options.device, folder, options.steps, overrides)


if __name__ == "__main__":
    main()
