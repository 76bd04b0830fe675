"""Time each benchmark beside its peer, and check its answer against an oracle."""

import argparse
import json
import platform
import warnings

import torch

from amt.runtime.torch_scorer import choose_device
from amt.training.hardware import keep_freed_memory
from benchmarks import frontends, loading, metrics, training, transcription
from benchmarks.timing import Benchmark, race

BENCHMARKS: dict[str, tuple[Benchmark, float]] = {
    "cqt": (frontends.cqt, 2),
    "fft": (frontends.fft, 0.9),
    "complex_trunk": (training.trunk, 3),
    "train_step": (training.step, 3),
    "loader": (loading.loader, 10),
    "frame_metrics": (metrics.frames, 10),
    "note_metrics": (metrics.notes, 10),
    "transcribe": (transcription.transcribe, 2),
    "cold_start": (transcription.cold_start, 2),
}
"""Each with the ratio of the peer's time to ours that it is meant to reach."""


def main() -> None:
    parser = argparse.ArgumentParser("python -m benchmarks", description=__doc__)
    parser.add_argument("names", nargs="*", metavar="NAME", help=f"default: all of {' '.join(BENCHMARKS)}")
    parser.add_argument("--json", action="store_true", help="end with a line of each one's worst case")
    parser.add_argument("--device", default="auto")
    options = parser.parse_args()
    if unknown := set(options.names) - set(BENCHMARKS):
        parser.error(f"no benchmark named {unknown.pop()}")
    warnings.simplefilter("ignore")
    keep_freed_memory()  # for both sides alike
    device, results = choose_device(options.device), {}
    hardware = (
        torch.cuda.get_device_name(device)
        if device.type == "cuda"
        else f"{platform.machine()}, {torch.get_num_threads()} threads"
    )
    print(f"torch {torch.__version__} on {hardware}")
    for name in options.names or BENCHMARKS:
        benchmark, target = BENCHMARKS[name]
        torch.manual_seed(0)
        rows = []
        for case in benchmark(device):
            ours, peer, peer_name = race(case, device)
            rows.append({"ours": ours, "peer": peer, "ratio": peer / ours})
            verdict = "" if peer / ours >= target else f"  under the target of {target}"
            print(
                f"{name:14}{case.label:24}{ours * 1e3:9.1f} ms "
                f"{peer * 1e3:9.1f} ms {peer_name:16}{peer / ours:6.1f}x{verdict}",
                flush=True,
            )
        results[name] = min(rows, key=lambda row: row["ratio"])
    if options.json:
        print(json.dumps(results))


if __name__ == "__main__":
    main()
