"""Each command's time and peak memory, on a small input and a large one: `python -m benchmarks.commands [NAME...]`."""

import os
import shutil
import statistics
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

from amt.cli import COMMANDS
from amt.runtime.shipped import locate

# A child's peak counts its parent's memory at the fork, so this process leaves the heavy imports to others.
_WRITE = """
import pathlib, sys, amt, benchmarks.material as material
for piece in range(int(sys.argv[3])):
    path = pathlib.Path(sys.argv[1], f"{piece}.wav")
    notes = material.write_music(path, int(sys.argv[2]), 22050, 1, piece)
    amt.Result(notes).save(path.with_suffix(".notes.tsv"))
"""
_PLAY = """
import sys, amt, benchmarks.material as material
amt.Result(material.piano_playing(int(sys.argv[2]))).save(sys.argv[1])
"""
_MOST_DIFFERENT = 30
_MOST_MB = 700
_MOST_GROWTH = 1.25
_MOST_FOR_STAGES = 0.5  # of the time that the notes alone take
_ROUNDS = 3
_MOST_TO_NOTATE_S = 2.0
_MOST_FOR_AN_HOUR = 12  # times that


class Cost(NamedTuple):
    time_s: float
    peak_mb: float


def measure(label: str, *arguments: object) -> Cost:
    start = time.perf_counter()
    child = subprocess.Popen([sys.executable, "-m", "amt", *map(str, arguments)], stdout=subprocess.DEVNULL)
    _, status, usage = os.wait4(child.pid, 0)
    cost = Cost(time.perf_counter() - start, usage.ru_maxrss / (2**20 if sys.platform == "darwin" else 2**10))
    print(f"| {label} | {cost.time_s:.2f} s | {cost.peak_mb:.0f} MB |", flush=True)
    if status:
        sys.exit(f"{label} failed")
    return cost


def recordings(folder: Path, seconds: int, count: int = 1) -> Path:
    folder = folder / f"{count}x{seconds}"
    folder.mkdir()
    different = min(count, _MOST_DIFFERENT)
    subprocess.run([sys.executable, "-c", _WRITE, folder, str(seconds), str(different)], check=True)
    for number in range(different, count):
        shutil.copy(folder / f"{number % different}.wav", folder / f"{number}.wav")
    return folder


def folder_data(source: Path) -> list[str]:
    return ["data=folder", f"data.root={source}", f"data.cache_dir={source.parent / 'cache'}"]


def onsets(path: Path) -> Iterator[float]:
    return (float(line.split()[0]) for line in path.read_text().splitlines())


def start_up(scratch: Path) -> None:
    for command in COMMANDS:
        measure(f"`{command} --help`", command, "--help")
    measure("`export accurate`", "export", "accurate", "-o", scratch / "a.onnx")


def stages(scratch: Path) -> None:
    """What the stages add to `accurate`. The two commands take turns, so that a busy spell slows both."""
    source = recordings(scratch, 360)

    def time_s(find: str) -> float:
        return measure(f"`transcribe --find {find}`, 6 min", "transcribe", source, "--find", find, "--force").time_s

    added = statistics.median(time_s("notes,parts,drums,beats") / time_s("notes") - 1 for _ in range(_ROUNDS))
    print(f"parts, drums and beats add {added:.0%}")
    if added > _MOST_FOR_STAGES:
        sys.exit(f"over the target of {_MOST_FOR_STAGES:.0%}")


def notation(scratch: Path) -> None:
    """Beats, key and a score for a pianist's MIDI file, start-up included. The engraved page has no target."""
    medians_s = []
    for minutes in (5, 60):
        source = scratch / f"{minutes}.mid"
        subprocess.run([sys.executable, "-c", _PLAY, source, str(60 * minutes)], check=True)
        costs = [measure(f"`notate`, {minutes} min", "notate", source, "--force") for _ in range(_ROUNDS)]
        medians_s.append(statistics.median(cost.time_s for cost in costs))
        measure(f"`notate --format html`, {minutes} min", "notate", source, "--format", "html")
    print(f"five minutes take {medians_s[0]:.2f} s, and an hour {medians_s[1] / medians_s[0]:.1f} times that")
    if medians_s[0] > _MOST_TO_NOTATE_S or medians_s[1] > _MOST_FOR_AN_HOUR * medians_s[0]:
        sys.exit(f"over the target of {_MOST_TO_NOTATE_S:g} s and {_MOST_FOR_AN_HOUR} times")


def long_files(scratch: Path) -> None:
    """With every stage on."""
    peaks_mb = []
    for minutes in (6, 60):
        source = recordings(scratch, 60 * minutes)
        out = scratch / f"out{minutes}"
        cost = measure(f"`transcribe`, {minutes} min", "transcribe", source, "-o", out, "--format", "midi,f0,tsv")
        peaks_mb.append(cost.peak_mb)
        last_s = max(onsets(source / "0.notes.tsv"))
        if min(abs(onset - last_s) for onset in onsets(out / "0.notes.tsv")) > 0.05:
            sys.exit("the last note is missing or late")
    if peaks_mb[1] > min(_MOST_MB, _MOST_GROWTH * peaks_mb[0]):
        sys.exit(f"over the target of {_MOST_MB} MB and {_MOST_GROWTH} times the shorter file's")


def three_hours(scratch: Path) -> None:
    measure("`transcribe --model fast`, 3 hours", "transcribe", recordings(scratch, 3 * 3600), "--model", "fast")


def model_files(scratch: Path) -> None:
    """A user's own model runs on PyTorch, as the shipped ones do when given as files."""
    for minutes in (1, 10):
        source = recordings(scratch, 60 * minutes)
        for name in ("fast", "accurate"):
            model = ("--model", locate(name, ".pt"))
            measure(f"`transcribe --model {name}.pt`, {minutes} min", "transcribe", source, *model, "--force")


def long_pieces(scratch: Path) -> None:
    for minutes in (6, 60):
        source = recordings(scratch, 60 * minutes)
        out = scratch / f"run{minutes}"
        size = f"one piece of {minutes} min"
        measure(f"`evaluate`, {size}", "evaluate", "checkpoint=fast", *folder_data(source), f"run_dir={out}")
        measure(f"`convert`, Multi-F0 to MIDI, {size}", "convert", out / "predictions/0.f0.txt", out / "0.mid")
        measure(f"`render`, {size}", "render", source, "-o", out / "rendered")


def many_files(scratch: Path) -> None:
    for count in (100, 1000):
        measure(
            f"`transcribe --model fast`, {count} clips of 2 s",
            "transcribe",
            recordings(scratch, 2, count),
            "--model",
            "fast",
        )


def data_sets(scratch: Path) -> None:
    for count in (3, 30):
        source = recordings(scratch, 30, count)
        out = scratch / f"run{count}"
        size = f"{count} pieces of 30 s"
        data = folder_data(source)
        measure(f"`inspect`, {size}", "inspect", *data)
        measure(f"`evaluate` with its report, {size}", "evaluate", "checkpoint=fast", *data, f"run_dir={out}/scores")
        estimates = f"estimates={out}/scores/predictions"
        tuning = ("checkpoint=fast", "tune=true")
        measure(f"`evaluate estimates=`, {size}", "evaluate", estimates, *data, f"run_dir={out}/estimates")
        measure(f"`evaluate tune=true`, {size}", "evaluate", *tuning, *data, f"run_dir={out}/tuned")
        measure(f"`train`, one step, tuning and test, {size}", "train", *data, "trainer.max_steps=1", f"run_dir={out}")
        measure(f"`render`, {size}", "render", source, "-o", out / "rendered")


if __name__ == "__main__":
    every = (start_up, stages, notation, long_files, three_hours, many_files, model_files, data_sets, long_pieces)
    groups = {group.__name__: group for group in every}
    for name in sys.argv[1:] or groups:
        with tempfile.TemporaryDirectory() as scratch:
            groups[name](Path(scratch))
