"""Time each benchmark beside its peer, and check its answer against an oracle."""

import argparse
import json
import platform
import sys
import traceback
import warnings

import torch

from amt.training.hardware import keep_freed_memory
from benchmarks import frontends, loading, metrics, training, transcription
from benchmarks.peers import PeersMissingError
from benchmarks.timing import Benchmark, Outcome, add_device_option, race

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


def worst_outcome(name: str, device: torch.device) -> Outcome:
    """Prints a row for each case."""
    benchmark = BENCHMARKS[name]
    target = benchmark.target_on(device)
    torch.manual_seed(0)
    outcomes = []
    for case in benchmark.cases(device):
        outcome = race(case, device)
        outcomes.append(outcome)
        verdict = "" if outcome.ratio >= target else f"  under the target of {target}"
        print(
            f"{name:14}{case.label:24}{outcome.ours_s * 1e3:9.2f} ms "
            f"{outcome.peer_s * 1e3:9.2f} ms {outcome.peer_name:16}{outcome.ratio:6.1f}x{verdict}",
            flush=True,
        )
    return min(outcomes, key=lambda outcome: outcome.ratio)


def main() -> None:
    parser = argparse.ArgumentParser("python -m benchmarks", description=__doc__)
    parser.add_argument("names", nargs="*", metavar="NAME", help=f"default: all of {' '.join(BENCHMARKS)}")
    parser.add_argument("--json", action="store_true", help="end with a line of each one's worst case")
    add_device_option(parser)
    options = parser.parse_args()
    if unknown := set(options.names) - set(BENCHMARKS):
        parser.error(f"no benchmark named {unknown.pop()}")
    warnings.simplefilter("ignore")
    keep_freed_memory()  # for both sides alike
    device = options.device
    results = {}
    hardware = (
        torch.cuda.get_device_name(device)
        if device.type == "cuda"
        else f"{platform.machine()}, {torch.get_num_threads()} threads"
    )
    print(f"torch {torch.__version__} on {hardware}")
    failed = []
    for name in options.names or BENCHMARKS:
        try:
            worst = worst_outcome(name, device)
        except PeersMissingError as error:
            print(f"{name:14}skipped: {error}", flush=True)
        except Exception:  # the other rows are still worth having
            traceback.print_exc()
            failed.append(name)
        else:
            results[name] = {"ours": worst.ours_s, "peer": worst.peer_s, "ratio": worst.ratio}
    if options.json:
        print(json.dumps(results))
    if failed:
        sys.exit(f"failed: {', '.join(failed)}")


if __name__ == "__main__":
    main()
