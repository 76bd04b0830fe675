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

BENCHMARKS = {
    "cqt": Benchmark(frontends.cqt, target=2),
    "fft": Benchmark(frontends.fft, target=0.9),
    "complex_trunk": Benchmark(training.trunk, target=3),
    "train_step": Benchmark(training.step, target=3, cpu_target=1.8),
    "loader": Benchmark(loading.loader, target=10),
    "frame_metrics": Benchmark(metrics.frames, target=10),
    "note_metrics": Benchmark(metrics.notes, target=10),
    "transcribe": Benchmark(transcription.transcribe, target=2),
    "cold_start": Benchmark(transcription.cold_start, target=2),
}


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
    device = choose_device(options.device)
    results = {}
    hardware = (
        torch.cuda.get_device_name(device)
        if device.type == "cuda"
        else f"{platform.machine()}, {torch.get_num_threads()} threads"
    )
    print(f"torch {torch.__version__} on {hardware}")
    for name in options.names or BENCHMARKS:
        benchmark = BENCHMARKS[name]
        target = benchmark.target_on(device)
        torch.manual_seed(0)
        outcomes = []
        for case in benchmark.cases(device):
            outcome = race(case, device)
            outcomes.append(outcome)
            verdict = "" if outcome.ratio >= target else f"  under the target of {target}"
            print(
                f"{name:14}{case.label:24}{outcome.ours_s * 1e3:9.1f} ms "
                f"{outcome.peer_s * 1e3:9.1f} ms {outcome.peer_name:16}{outcome.ratio:6.1f}x{verdict}",
                flush=True,
            )
        worst = min(outcomes, key=lambda outcome: outcome.ratio)
        results[name] = {"ours": worst.ours_s, "peer": worst.peer_s, "ratio": worst.ratio}
    if options.json:
        print(json.dumps(results))


if __name__ == "__main__":
    main()
