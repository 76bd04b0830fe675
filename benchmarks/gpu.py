"""Everything that needs a GPU: its tests, its rows of the table of benchmarks, and its own targets."""

import argparse
import subprocess
import sys
import time
from typing import NamedTuple

import torch


class Part(NamedTuple):
    """A module and its arguments. It gets a process of its own, since a CUDA error spoils all that follows it."""

    on_gpu: str
    rehearsal: str


PARTS = {
    "tests": Part("pytest -k gpu", "pytest -k gpu"),
    "table": Part(
        "benchmarks --device cuda cqt fft complex_trunk train_step transcribe", "benchmarks --device cpu fft"
    ),
    "schedule": Part("benchmarks.schedule --device cuda", "benchmarks.schedule --device cpu --hours 0.005 --steps 2"),
    "throughput": Part("benchmarks.throughput --device cuda", "benchmarks.throughput --device cpu --seconds 5"),
}


def passes(name: str, arguments: str) -> bool:
    print(f"== {name}: python -m {arguments}", flush=True)
    start = time.perf_counter()
    passed = subprocess.run([sys.executable, "-m", *arguments.split()], check=False).returncode == 0
    print(f"== {name}: {'done' if passed else 'FAILED'} after {time.perf_counter() - start:.0f} s", flush=True)
    return passed


def main() -> None:
    parser = argparse.ArgumentParser("python -m benchmarks.gpu", description=__doc__)
    parser.add_argument("names", nargs="*", metavar="PART", help=f"default: all of {' '.join(PARTS)}")
    parser.add_argument("--rehearse", action="store_true", help="run on the CPU, in small")
    options = parser.parse_args()
    if unknown := set(options.names) - set(PARTS):
        parser.error(f"no part named {unknown.pop()}")
    if not options.rehearse and not torch.cuda.is_available():
        sys.exit("PyTorch finds no GPU; --rehearse runs on the CPU")
    commands = {name: part.rehearsal if options.rehearse else part.on_gpu for name, part in PARTS.items()}
    if failed := [name for name in options.names or PARTS if not passes(name, commands[name])]:
        sys.exit(f"failed: {', '.join(failed)}")


if __name__ == "__main__":
    main()
