"""A training step as a CUDA graph.

These networks are small, so a GPU runs a step's thousand kernels faster than Python can launch them. A graph
records the launches once, from augmentation to the optimiser, and replays them in one call.
"""

from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager

import torch
from torch import Tensor

from amt.precision import full_precision

_WARM_UP_STEPS = 3  # in which libraries make their plans, and the optimiser its state


class Replay:
    """Call it with a batch's tensors, always of the same shapes, to take one step and get its loss's terms."""

    def __init__(
        self, loss_terms: Callable[..., Tensor], optimizer: torch.optim.Optimizer, device: torch.device
    ) -> None:
        self.loss_terms = loss_terms
        self.optimizer = optimizer
        self.device = device
        self._graph = torch.cuda.CUDAGraph()
        self._stream = torch.cuda.Stream(device)
        self._steps = 0
        self._rate = torch.zeros((), device=device)
        self._terms = torch.zeros((), device=device)
        self._batch: list[Tensor] = []

    def __call__(self, batch: Sequence[Tensor]) -> Tensor:
        self._batch = self._batch or [torch.empty_like(part, device=self.device) for part in batch]
        for kept, part in zip(self._batch, batch, strict=True):
            kept.copy_(part, non_blocking=True)
        self._rate.fill_(self.optimizer.param_groups[0]["lr"])
        if self._steps < _WARM_UP_STEPS:
            self._stream.wait_stream(torch.cuda.current_stream(self.device))
            with torch.cuda.stream(self._stream):
                self._step()
            torch.cuda.current_stream(self.device).wait_stream(self._stream)
        else:
            if self._steps == _WARM_UP_STEPS:
                # The loader's thread pins memory meanwhile, which the default mode would take for a fault.
                with torch.cuda.graph(self._graph, stream=self._stream, capture_error_mode="thread_local"):
                    self._step()
            self._graph.replay()
        self._steps += 1
        return self._terms.clone()

    def _step(self) -> None:
        self.optimizer.zero_grad()
        terms = self.loss_terms(*self._batch)
        with full_precision(self.device), self._rate_on_device():
            terms.sum().backward()
            self.optimizer.step()
        self._terms = terms.detach()  # once recorded, memory of the graph's, which each replay fills anew

    @contextmanager
    def _rate_on_device(self) -> Iterator[None]:
        """For the step alone, so that a checkpoint holds plain settings, with which any device can resume it."""
        plain = [(group, dict(group)) for group in self.optimizer.param_groups]
        for group, _ in plain:
            group.update(lr=self._rate, capturable=True)
        for weight, state in self.optimizer.state.items():
            state["step"] = state["step"].to(weight.device)
        try:
            yield
        finally:
            for group, settings in plain:
                group.update(settings)
