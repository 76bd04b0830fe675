"""What every network declares, and the model that it forms with a frontend and its heads."""

import math
from collections.abc import Mapping, Sequence

import torch
from torch import Tensor, nn
from torch.nn import functional as F

from amt.errors import AmtError
from amt.frontends.base import Frontend
from amt.inference.scorer import Signature
from amt.models.heads import Head, LossWeights, Named
from amt.precision import full_precision
from amt.settings import signature_of

SILENT_LOGIT = -5.0


def pitch_outputs(inputs: int, outputs: int) -> nn.Linear:
    """An output layer that starts by saying no, as nearly all of a piano roll does."""
    layer = nn.Linear(inputs, outputs)
    nn.init.constant_(layer.bias, SILENT_LOGIT)
    return layer


class Network(nn.Module):
    """Maps a frontend's output to logits `[batch, frames, heads, pitches]`, with a plane for each of `heads`.

    It is built with the frontend as its first argument, to read its shape, but does not keep it.
    """

    pitches: range = range(21, 109)
    heads: tuple[str, ...] = ("frame",)
    """Names from `amt.models.heads`, or of your own heads, in any order."""
    stride: int = 1
    """Frontend frames to one output frame."""
    context_frames: tuple[int, int] = (0, 0)
    """How many output frames before and after a frame bear on it."""
    streams: bool = True
    """False where scores depend on how the audio is cut into chunks, as under an LSTM along time."""
    note_outputs: Mapping[str, int] = {}
    """In a network that is given notes too, and answers for each note instead of each frame: its outputs' widths."""
    frame_outputs: Mapping[str, int] = {}
    """In a network that has no heads, and gives each frame's outputs by name: their widths."""


class Model(nn.Module):
    """Maps `[batch, samples]` to each head's logits, `[batch, frames, width]`, by name.

    A head that does not run along the pitches reads its plane through a linear layer, so it suits any network.
    """

    def __init__(self, frontend: Frontend, network: Network, heads: Sequence[Head]) -> None:
        super().__init__()
        self.frontend = frontend
        self.network = network
        self.heads = {head.name: head for head in heads}
        if not (heads or network.note_outputs or network.frame_outputs) or len(self.heads) < len(heads):
            raise AmtError(f"model.heads must name each head once, not [{', '.join(network.heads)}]")
        other_widths = {head.name: head.width(network.pitches) for head in heads if head.axis != "pitches"}
        self.readers = nn.ModuleDict(
            {name: _PlaneReader(network.pitches, width) for name, width in other_widths.items()}
        )
        hop_samples = frontend.hop_samples * network.stride
        self.margin_frames = math.ceil(frontend.reach_samples / hop_samples)
        self.signature = Signature(
            sample_rate=frontend.sample_rate,
            hop_samples=hop_samples,
            lowest_pitch=network.pitches.start,
            highest_pitch=network.pitches.stop - 1,
            heads=tuple(head.name for head in heads if head.axis == "pitches"),
            past_frames=network.context_frames[0] + self.margin_frames,
            future_frames=network.context_frames[1] + self.margin_frames,
            streams=network.streams,
            other_heads={**other_widths, **network.note_outputs, **network.frame_outputs},
        )

    def spectrum(self, samples: Tensor, trim_frames: int = 0) -> Tensor:
        """`trim_frames` drops that many frames at each end, whose samples are only context."""
        trim = trim_frames * self.network.stride
        with full_precision(samples.device):
            if trim and "trim_frames" in signature_of(self.frontend.forward).parameters:
                return self.frontend(samples, trim_frames=trim)
            spectrum = self.frontend(samples)
        return spectrum[:, trim:-trim] if trim else spectrum

    def forward(self, samples: Tensor, trim_frames: int = 0) -> dict[str, Tensor]:
        outputs = self.network(self.spectrum(samples, trim_frames))
        if self.network.frame_outputs:
            return outputs
        planes = outputs.unbind(2)
        if len(planes) != len(self.heads):
            raise AmtError(f"the network gives {len(planes)} planes for the heads [{', '.join(self.heads)}]")
        logits = dict(zip(self.heads, planes, strict=True))
        return logits | {name: reader(logits[name]) for name, reader in self.readers.items()}

    def of_notes(self, samples: Tensor, notes: Tensor, trim_frames: int = 0) -> dict[str, Tensor]:
        """The `note_outputs` as `[batch, notes, width]`. A note is its onset and offset in seconds, and its pitch."""
        return self.network(self.spectrum(samples, trim_frames), notes)

    def loss_terms(self, logits: Named, targets: Named, weights: LossWeights) -> dict[str, Tensor]:
        terms: dict[str, Tensor] = {}
        for name, head in self.heads.items():
            terms |= head.loss_terms(logits[name].float(), targets, weights)
        return terms


class Scores(nn.Module):
    """A model's outputs as inference and ONNX have them, between 0 and 1.

    First any heads along the pitches, stacked as `[batch, frames, heads, pitches]`, and then each of the others.
    The outputs of a network without heads are left as they are.
    """

    def __init__(self, model: Model) -> None:
        super().__init__()
        self.model = model

    def forward(self, samples: Tensor, notes: Tensor | None = None) -> tuple[Tensor, ...]:
        signature = self.model.signature
        if not self.model.heads:
            answers = self.model(samples) if notes is None else self.model.of_notes(samples, notes)
            return tuple(answers[name].float() for name in signature.other_heads)
        logits = self.model(samples)
        outputs = [logits[name] for name in signature.other_heads]
        if signature.heads:
            outputs.insert(0, torch.stack([logits[name] for name in signature.heads], dim=2))
        return tuple(output.float().sigmoid() for output in outputs)


class _PlaneReader(nn.Module):
    def __init__(self, pitches: range, width: int) -> None:
        super().__init__()
        self.output = pitch_outputs(len(pitches), width)

    def forward(self, plane: Tensor) -> Tensor:
        return self.output(F.softplus(plane - SILENT_LOGIT))  # a plane starts at that logit
