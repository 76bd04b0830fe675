"""The thesis's comparisons at equal training time: `python -m benchmarks.findings MAPS OUT [SECONDS]`."""

import json
import subprocess
import sys
from pathlib import Path

VARIANTS = {
    "base": [],
    "fft": ["frontend=fft", "model.strides=[2,2,1,1]"],
    "frequency_lstm": ["model.time_lstm=0", "model.frequency_lstm=128"],
    "no_lstm": ["model.time_lstm=0"],
    "real": ["model=deepreal", "model.filters=[16,32,32,32]"],
    "mirex_loss": ["loss=mirex"],
    "no_pitch_shift": ["augment.pitch_shift=0"],
}


def amt(*arguments: object) -> None:
    subprocess.run([sys.executable, "-m", "amt", *map(str, arguments)], check=True)


def time_limit(seconds: int) -> str:
    return f"trainer.max_time=00:{seconds // 3600:02}:{seconds // 60 % 60:02}:{seconds % 60:02}"


def main(root: str, out: str, seconds: str = "75") -> None:
    data = ["data=maps", f"data.root={root}"]
    for name, overrides in VARIANTS.items():
        amt(
            "train",
            "experiment=dense_head",
            *data,
            *overrides,
            time_limit(int(seconds)),
            "validation_s=40",
            f"run_dir={out}/{name}",
        )
    folders = json.dumps([f"{out}/{name}/predictions" for name in VARIANTS])
    amt("evaluate", *data, f"estimates={folders}", f"run_dir={out}/comparison")
    comparison = json.loads(Path(out, "comparison/metrics.json").read_text())["comparison"]["frame_accuracy"]
    print("| Variant | Steps | Validation | Real pianos | Against base |\n|---|---|---|---|---|")
    for name, (low, high), pair in zip(
        VARIANTS, comparison["intervals"].values(), [None, *comparison["pairs"]], strict=False
    ):
        run = json.loads(Path(out, name, "metrics.json").read_text())
        gap = f"{-pair['difference']:+.3f} ({-pair['interval'][1]:+.3f} to {-pair['interval'][0]:+.3f})" if pair else ""
        test = f"{run['test']['frame_accuracy']:.3f} ({low:.3f} to {high:.3f})"
        print(f"| {name} | {run['steps']} | {run['valid']['frame_accuracy']:.3f} | {test} | {gap} |")


if __name__ == "__main__":
    main(*sys.argv[1:])
