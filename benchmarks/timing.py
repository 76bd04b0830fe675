"""Timing two implementations against each other."""

import argparse
import statistics
import time
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from typing import NamedTuple

import torch

from amt.errors import AmtError
from amt.runtime.torch_scorer import choose_device


@dataclass(frozen=True)
class Case:
    """One input size. Each side does the job once."""

    label: str
    ours: Callable[[], object]
    peers: dict[str, Callable[[], object]]


@dataclass(frozen=True)
class Benchmark:
    """A target is the ratio of the peer's time to ours that it is meant to reach."""

    cases: Callable[[torch.device], Iterator[Case]]
    target: float
    cpu_target: float | None = None
    """Where a CPU has another."""

    def target_on(self, device: torch.device) -> float:
        return self.cpu_target if self.cpu_target and device.type == "cpu" else self.target


class Outcome(NamedTuple):
    """Median seconds of ours and of the fastest peer."""

    ours_s: float
    peer_s: float
    peer_name: str

    @property
    def ratio(self) -> float:
        return self.peer_s / self.ours_s


def add_device_option(parser: argparse.ArgumentParser) -> None:
    def device(name: str) -> torch.device:
        try:
            return choose_device(name)
        except AmtError as error:
            raise argparse.ArgumentTypeError(str(error)) from error

    parser.add_argument("--device", type=device, default="auto")


def race(case: Case, device: torch.device, budget_s: float = 2.0) -> Outcome:
    """Time the sides in alternating runs, after a warm-up."""

    def timed(job: Callable[[], object]) -> float:
        start = time.perf_counter()
        job()
        if device.type != "cpu":
            torch.accelerator.synchronize()
        return time.perf_counter() - start

    jobs = {"": case.ours, **case.peers}
    warm = {name: timed(job) for name, job in jobs.items()}
    best = min(warm[name] for name in case.peers)
    times: dict[str, list[float]] = {name: [] for name in jobs if not name or warm[name] < 4 * best}
    round_s = sum(warm[name] for name in times)
    for _ in range(min(int(3 * budget_s / round_s), 4)):  # the heap grows for some runs
        for name in times:
            timed(jobs[name])
    least = min(max(int(10 * budget_s / round_s), 3), 9)  # a median of three swings by a fifth on a shared machine
    deadline = time.perf_counter() + budget_s
    while len(times[""]) < least or (time.perf_counter() < deadline and len(times[""]) < 200):
        for name, samples in times.items():
            samples.append(timed(jobs[name]))
    medians = {name: statistics.median(samples) for name, samples in times.items()}
    ours = medians.pop("")
    peer = min(medians, key=medians.__getitem__)
    return Outcome(ours, medians[peer], peer)


def graphed(job: Callable[[], object]) -> Callable[[], object]:
    """The job as a CUDA graph."""
    graph = torch.cuda.CUDAGraph()
    stream = torch.cuda.Stream()
    torch.cuda.synchronize()
    with torch.cuda.stream(stream):
        for _ in range(3):
            job()
    with torch.cuda.graph(graph, stream=stream):
        job()
    return lambda: (graph.replay(), job)  # the job holds the tensors that the graph reads


def require_close(ours: torch.Tensor, oracle: torch.Tensor, tolerance: float) -> None:
    """Within `tolerance` of the oracle's largest value."""
    error = float((ours.detach() - oracle.detach()).abs().max() / oracle.detach().abs().max())
    if not error <= tolerance:
        raise AssertionError(f"differs from the oracle by {error:.1e}, over the tolerance of {tolerance:.0e}")
