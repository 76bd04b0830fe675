"""Timing two implementations against each other."""

import statistics
import time
from collections.abc import Callable, Iterator
from dataclasses import dataclass

import torch


@dataclass(frozen=True)
class Case:
    """One input size. Each side does the job once."""

    label: str
    ours: Callable[[], object]
    peers: dict[str, Callable[[], object]]


Benchmark = Callable[[torch.device], Iterator[Case]]


def race(case: Case, device: torch.device, budget_s: float = 2.0) -> tuple[float, float, str]:
    """Median seconds of ours and of the fastest peer, in alternating runs after a warm-up, and that peer's name."""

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
    ours, peer = medians.pop(""), min(medians, key=medians.__getitem__)
    return ours, medians[peer], peer


def graphed(job: Callable[[], object]) -> Callable[[], object]:
    """The job as a CUDA graph."""
    graph, stream = torch.cuda.CUDAGraph(), torch.cuda.Stream()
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
        raise SystemExit(f"the answer differs from the oracle's by {error:.1e}, over the tolerance of {tolerance:.0e}")
