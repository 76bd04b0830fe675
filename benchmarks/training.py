"""Training, against the same networks built from complexPyTorch and nnAudio."""

import copy
import tempfile
from collections.abc import Callable, Iterator
from functools import partial
from itertools import count
from pathlib import Path

import torch
from complexPyTorch.complexFunctions import complex_avg_pool2d, complex_relu
from complexPyTorch.complexLayers import ComplexBatchNorm2d, ComplexConv2d
from nnAudio.features import CQT1992v2, CQT2010v2
from torch import Tensor, nn

from amt.cli.config import compose
from amt.complex import ComplexBatchNorm, ComplexConv1d, CReLU
from amt.data.augmentation import Augmentation
from amt.data.batches import Batch, Batches, BatchSettings
from amt.data.cache import Cache
from amt.data.mixture import Mixture
from amt.data.sets.synthetic import synthetic
from amt.models.base import Model
from amt.models.heads import LossWeights
from amt.models.layers.pitchwise import PARTIALS, Mix, gather
from amt.models.networks.deepcomplex import complex_trunk
from amt.runtime.model_file import build_model
from amt.training.optimizers import Optimizer
from amt.training.replay import Replay
from benchmarks.frontends import NNAUDIO
from benchmarks.timing import Case, graphed, require_close


class PeerTrunk(nn.Module):
    """Our trunk's layers and weights in complexPyTorch, which has 2-D layers only."""

    def __init__(self, trunk: nn.Sequential) -> None:
        super().__init__()
        self.layers = nn.ModuleList()
        self.steps = []
        for layer in trunk:
            if isinstance(layer, ComplexConv1d):
                _, outputs, inputs, kernel = layer.weight.shape
                step = ComplexConv2d(inputs, outputs, (1, kernel), (1, layer.stride), (0, kernel // 2))
                for part, weight in zip((step.conv_r, step.conv_i), layer.weight.detach(), strict=True):
                    part.weight.data = weight.unsqueeze(2).clone()
                    part.bias.data = torch.zeros(outputs)
            elif isinstance(layer, ComplexBatchNorm):
                step = ComplexBatchNorm2d(len(layer.beta) // 2, eps=layer.eps)
                step.weight.data = layer.gamma.detach()[[0, 2, 1]].T.clone()
            else:
                step = complex_relu if isinstance(layer, CReLU) else lambda x: complex_avg_pool2d(x, (1, 2))
            self.steps.append(step)
            if isinstance(step, nn.Module):
                self.layers.append(step)

    def forward(self, x: Tensor) -> Tensor:
        z = torch.complex(*x.chunk(2, dim=2)).transpose(1, 2).unsqueeze(2)
        for step in self.steps:
            z = step(z)
        return torch.cat([z.real, z.imag], dim=1).squeeze(2).transpose(1, 2)


def trunk(device: torch.device) -> Iterator[Case]:
    ours = complex_trunk()
    peer = PeerTrunk(ours).to(device)
    x = torch.randn(321, 504, 2, device=device)
    ours.to(device)
    require_close(ours(x), peer(x), 5e-3)

    def both_ways(network: nn.Module) -> None:
        network.zero_grad()
        network(x).square().mean().backward()

    job = partial(both_ways, ours)
    peer_job = partial(both_ways, peer)
    if device.type == "cuda":  # the compiler does not take complex tensors, but a graph does
        ours.compile(dynamic=False)
        job = graphed(job)
        peer_job = graphed(peer_job)
    yield Case("321 frames", job, {"complexPyTorch": peer_job})


class _PeerCQT(nn.Module):
    def __init__(self, layer: type[nn.Module], hop_samples: int) -> None:
        super().__init__()
        self.layer = layer(**NNAUDIO | {"hop_length": hop_samples})

    def forward(self, samples: Tensor) -> Tensor:
        return self.layer(samples).permute(0, 2, 3, 1).unsqueeze(2)


def step(device: torch.device) -> Iterator[Case]:
    """Both sides share the loader, the loss, the optimiser and, on a GPU, our graph. The peer's read-out is plain."""
    for label, choice in (
        ("default recipe", "model=deepcomplex_lstm_cqt"),
        ("thesis recipe", "experiment=thesis_lstm_cqt"),
    ):
        with tempfile.TemporaryDirectory() as folder:
            yield _step_case(label, compose("train", [choice]), Path(folder), device)


def _peer_model(ours: Model, frontend: type[nn.Module]) -> Model:
    peer = copy.deepcopy(ours)
    peer.network.trunk = PeerTrunk(ours.network.trunk)
    if partials := getattr(peer.network.head, "partials", None):
        partials.forward = lambda x: Mix.forward(partials, gather(x, PARTIALS, partials.pitches))
    peer.frontend = _PeerCQT(frontend, ours.frontend.hop_samples)
    return peer


def _step_case(label: str, config: dict, folder: Path, device: torch.device) -> Case:
    ours = build_model(config["frontend"], config["model"])
    peer = _peer_model(ours, CQT2010v2)
    spectrum = torch.randn(2, 32, 1, 2, 504)
    x = torch.randn(64, 504, 2)  # the trunk on its own too, since the outputs' bias would hide its errors
    require_close(ours.network.trunk(x), peer.network.trunk(x), 5e-3)
    with torch.random.fork_rng([]):  # so that both draw the same jitter
        expected = peer.network(spectrum)
    require_close(ours.network(spectrum), expected, 5e-3)
    pieces = synthetic({"piano": 1}, {"train": 4, "valid": 0, "test": 0}, 10.0, 0.3)
    cache = Cache(folder, 11025)
    batches = Batches(Mixture([(pieces, 1.0)], cache), ours, Augmentation(), BatchSettings(**config["batch"]), seed=0)

    def stepper(model: Model, mixed: bool = False) -> Callable[[], object]:
        optimizer = Optimizer(**config["optimizer"]).build(model.to(device))
        steps = count()

        def loss_terms(*batch: Tensor) -> Tensor:
            samples, targets = batches.augmented(Batch(*batch))
            with torch.autocast(device.type, torch.bfloat16, mixed, cache_enabled=False):
                logits = model(samples, batches.margin_frames)
            return torch.stack(list(model.loss_terms(logits, targets, LossWeights()).values()))

        def plain(batch: Batch) -> None:
            optimizer.zero_grad()
            loss_terms(*(part.to(device) for part in batch)).sum().backward()
            optimizer.step()

        take = plain
        if device.type == "cuda":
            take = Replay(loss_terms, optimizer, device)
            for _ in range(5):  # until the graph is recorded
                take(batches[next(steps)])
        return lambda: take(batches[next(steps)])

    if device.type != "cuda":
        return Case(label, stepper(ours), {"complexPyTorch": stepper(peer)})
    dense = _peer_model(ours, CQT1992v2)
    ours.network.compile(dynamic=False)
    return Case(label, stepper(ours, mixed=True), {"with CQT2010v2": stepper(peer), "with CQT1992v2": stepper(dense)})
