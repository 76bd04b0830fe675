"""The thesis's comparisons at equal cost: `python -m benchmarks.findings MAPS OUT`.

Each variant gets the steps that it takes in the given time on one core. They are counted beforehand, in processor
time, so that other work on the machine favours none. Finished runs in OUT are kept, so it can be run again.
"""

import argparse
import json
import math
import os
import statistics
import subprocess
import sys
import time
from dataclasses import dataclass
from pathlib import Path

import torch
from scipy import stats

from amt.cli.config import compose
from amt.cli.settings import train_settings
from amt.training.hardware import keep_freed_memory
from amt.training.tasks.notes import NoteTask


@dataclass(frozen=True)
class Study:
    recipe: list[str]
    variants: dict[str, list[str]]
    seconds: int
    seeds: int


STUDIES = {
    "default": Study(
        recipe=["model=deepcomplex_lstm_cqt"],
        variants={
            "base": [],
            "real": ["model=deepreal"],
            "no_lstm": ["model.time_lstm=0"],
            "fft": ["frontend=fft"],
            "onsets": ["model.heads=[frame,onset]"],
        },
        seconds=300,
        seeds=3,
    ),
    "dense_head": Study(
        recipe=["experiment=dense_head", "validation_s=40"],
        variants={
            "base": [],
            "fft": ["frontend=fft", "model.strides=[2,2,1,1]"],
            "frequency_lstm": ["model.time_lstm=0", "model.frequency_lstm=128"],
            "mirex_loss": ["loss=mirex"],
            "no_pitch_shift": ["augment.pitch_shift=0"],
        },
        seconds=75,
        seeds=1,
    ),
}
_COLUMNS = (("valid", "frame_accuracy"), ("test", "frame_accuracy"), ("test", "note_f1"))
_TIMED_STEPS = 40


def amt(*arguments: object, **variables: str) -> None:
    subprocess.run([sys.executable, "-m", "amt", *map(str, arguments)], check=True, env=os.environ | variables)


def step_seconds(overrides: list[str]) -> float:
    settings = train_settings(compose("train", [*overrides, "run_dir=unused"]))
    task = NoteTask(settings)
    task.prepare(frozenset())
    optimizer = settings.optimizer.build(task.model)
    times = []
    for step in range(_TIMED_STEPS):
        start = time.process_time()
        optimizer.zero_grad()
        sum(task.losses(task.examples(0)[step]).values()).backward()
        optimizer.step()
        times.append(time.process_time() - start)
    return statistics.median(times)


def count_steps(variants: dict[str, list[str]], seconds: int, path: Path) -> dict[str, int]:
    if not path.exists():
        keep_freed_memory()
        torch.set_num_threads(1)
        torch.set_flush_denormal(True)
        steps = {name: math.ceil(seconds / step_seconds(overrides)) for name, overrides in variants.items()}
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text(json.dumps(steps))
    return json.loads(path.read_text())


def cell(values: list[float], base: list[float] | None) -> str:
    """The mean and deviation over seeds, and the difference from the base with Welch's 95% interval."""
    text = f"{statistics.mean(values):.3f}" + (f" ± {statistics.stdev(values):.3f}" if len(values) > 1 else "")
    if base is None:
        return text
    difference = f"{statistics.mean(values) - statistics.mean(base):+.3f}"
    if len(values) == 1:
        return f"{text} ({difference})"
    low, high = stats.ttest_ind(values, base, equal_var=False).confidence_interval()
    return f"{text} ({difference}; {low:+.3f} to {high:+.3f})"


def main() -> None:
    parser = argparse.ArgumentParser("python -m benchmarks.findings", description=__doc__.splitlines()[0])
    parser.add_argument("maps")
    parser.add_argument("out", type=Path)
    parser.add_argument("--study", choices=STUDIES, default="default")
    parser.add_argument("--only", nargs="+", metavar="VARIANT", help="train these and print nothing")
    options = parser.parse_args()
    study = STUDIES[options.study]
    shared = [*study.recipe, "data=maps", f"data.root={options.maps}", "trainer.enable_progress_bar=false"]
    variants = {name: [*shared, *overrides] for name, overrides in study.variants.items()}
    steps = count_steps(variants, study.seconds, options.out / "steps.json")
    runs: dict[str, list[dict]] = {}
    for seed in range(1, study.seeds + 1):
        for name in options.only or variants:
            run = options.out / f"{name}_{seed}"
            if not (run / "metrics.json").exists():
                limit = f"trainer.max_steps={steps[name]}"
                amt("train", *variants[name], limit, f"seed={seed}", f"run_dir={run}", OMP_NUM_THREADS="1")
            runs.setdefault(name, []).append(json.loads((run / "metrics.json").read_text()))
    if options.only:
        return
    print("| Variant | Steps | Validation frames | Real pianos: frames | Note F1 |\n|---|---|---|---|---|")
    for name, own in runs.items():
        cells = []
        for split, metric in _COLUMNS:
            base = None if name == "base" else [run[split][metric] for run in runs["base"]]
            cells.append(cell([run[split][metric] for run in own], base))
        print(f"| {name} | {steps[name]:,} | {' | '.join(cells)} |")


if __name__ == "__main__":
    main()
