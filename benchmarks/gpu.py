"""The GPU tests, the table of benchmarks, and the GPU's own targets: `python -m benchmarks.gpu`."""

import argparse
import subprocess
import sys
import tempfile
import time

import numpy as np
import torch

import amt
from amt.audio.files import write_wav
from amt.cli import main as amt_main
from amt.torch_scorer import choose_device
from amt.training.module import Transcription

_THESIS_FRAMES, _BATCH_FRAMES = 32_100_000, 321
_PIECE_S = 360


def training(device: torch.device, hours: float, steps: int, overrides: list[str]) -> None:
    """The thesis's recipe from a cache of that many hours, timed over the second half of the steps."""
    marks, start_batch = [], Transcription.on_train_batch_start
    watcher: list[subprocess.Popen[str]] = []

    def marking(module: Transcription, batch: object, index: int) -> None:
        if module.batches_done in (steps // 2, steps - 1):
            if device.type == "cuda":
                torch.cuda.synchronize()
                query = [
                    "nvidia-smi",
                    "--query-gpu=utilization.gpu",
                    "--format=csv,noheader,nounits",
                    "-i",
                    "0",
                    "-lms",
                    "100",
                ]
                watcher.pop().terminate() if watcher else watcher.append(subprocess.Popen(query, stdout=log, text=True))
            marks.append(time.perf_counter())
        start_batch(module, batch, index)

    Transcription.on_train_batch_start = marking
    with tempfile.TemporaryDirectory() as folder, tempfile.TemporaryFile("w+") as log:
        rng = np.random.default_rng(0)
        for number in range(max(round(hours * 3600 / _PIECE_S), 3)):
            with open(f"{folder}/{number}.wav", "wb") as file:
                write_wav(file, [rng.uniform(-0.1, 0.1, round(min(_PIECE_S, hours * 1200) * 11025))], 11025)
            with open(f"{folder}/{number}.notes.tsv", "w") as file:
                file.writelines(f"{index / 8}\t{index / 8 + 0.5}\t{40 + index % 40}\n" for index in range(8 * _PIECE_S))
        data = ["data=folder", f"data.root={folder}", f"data.cache_dir={folder}/.cache", f"data.epoch_steps={steps}"]
        settings = [
            f"trainer.max_steps={steps}",
            f"trainer.accelerator={device.type}",
            f"run_dir={folder}/.run",
            "validation_s=1",
        ]
        if amt_main(["train", "experiment=thesis_lstm_cqt", *data, *settings, *overrides]):
            sys.exit(1)
        rate = (steps - 1 - steps // 2) * _BATCH_FRAMES / (marks[1] - marks[0])
        print(f"{rate:,.0f} frames a second: the thesis's schedule in {_THESIS_FRAMES / rate / 60:.1f} min (target 5)")
        log.seek(0)
        if busy := [float(line) for line in log]:
            print(f"the GPU was {np.mean(busy):.0f}% busy (target 90)")


def inference(device: torch.device, seconds: int) -> None:
    model, audio = amt.load("accurate", str(device)), (np.random.default_rng(0).normal(size=seconds * 16000), 16000)
    model.transcribe(audio)
    start = time.perf_counter()
    model.transcribe(audio)
    print(f"accurate: {seconds / (time.perf_counter() - start):,.0f}x real time (target 2,000)")


def main() -> None:
    parser = argparse.ArgumentParser("python -m benchmarks.gpu", description=__doc__)
    parser.add_argument("overrides", nargs="*", metavar="KEY=VALUE", help="for the training run, such as compile=true")
    parser.add_argument("--rehearse", action="store_true", help="run the GPU's own targets on the CPU, in small")
    options = parser.parse_args()
    device = choose_device("cpu" if options.rehearse else "cuda")
    if not options.rehearse:
        for module in (["pytest", "-k", "gpu"], ["benchmarks", "--device", "cuda"]):
            subprocess.run([sys.executable, "-m", *module], check=True)
    training(device, *((0.002, 4) if options.rehearse else (34, 2000)), options.overrides)
    inference(device, 5 if options.rehearse else 1800)


if __name__ == "__main__":
    try:
        main()
    except amt.AmtError as error:
        sys.exit(str(error))
