"""Onsets and Frames (Hawthorne et al. 2018), the thesis's DOPT (5.6.1).

Published: mel input; an onset stack with a BiLSTM; a frame stack whose BiLSTM also reads the onsets, without
passing gradients back to them; a velocity stack. Ours: level and layer normalisation, soft onset targets, absolute
velocities, a residual path around the last BiLSTM, and the config's sizes. Any other head gets a stack like the
onsets'.
"""

from collections.abc import Sequence

import torch
from torch import Tensor, nn

from amt.frontends.base import Frontend
from amt.models.base import Network
from amt.models.features import Picture
from amt.models.layers.convolutional import ConvolutionStack
from amt.models.layers.outputs import HeadNames, HeadOutputs
from amt.models.layers.recurrence import SpanLSTM
from amt.settings import Count, Share


class OnsetsFrames(Network):
    """Each stack gives `[batch, frames, 1, pitches]`, and is there only if its head is."""

    streams = False

    def __init__(
        self,
        frontend: Frontend,
        filters: Sequence[Count],
        dense: Count,
        units: Count,
        dropout: Share,
        span_frames: Count,
        heads: HeadNames = ("frame", "onset", "velocity"),
    ) -> None:
        super().__init__()
        self.heads = tuple(heads)
        self.picture = Picture(frontend)
        keys = len(self.pitches)

        def plain_stack(head: str) -> nn.Sequential:
            return nn.Sequential(ConvolutionStack(frontend, filters, dense, dropout), HeadOutputs(dense, [head], keys))

        def recurrent_stack(head: str) -> nn.Sequential:
            convolutions = ConvolutionStack(frontend, filters, dense, dropout)
            return nn.Sequential(
                convolutions, SpanLSTM(dense, units, span_frames), HeadOutputs(2 * units, [head], keys)
            )

        self.onsets = recurrent_stack("onset") if "onset" in heads else None
        self.frames = plain_stack("frame") if "frame" in heads else None
        self.velocities = plain_stack("velocity") if "velocity" in heads else None
        other_heads = [head for head in heads if head not in ("onset", "frame", "velocity")]
        self.others = nn.ModuleDict({head: recurrent_stack(head) for head in other_heads})

        lstm = SpanLSTM(2 * keys if "onset" in heads else keys, units, span_frames)
        self.combine = nn.Sequential(lstm, nn.Linear(2 * units, keys)) if "frame" in heads else None
        reach = len(filters) + 2 * lstm.past_frames
        self.context_frames = (self.picture.past_frames + reach, reach)

    def forward(self, spectrum: Tensor) -> Tensor:
        picture = self.picture(spectrum)
        stacks = {"onset": self.onsets, "frame": self.frames, "velocity": self.velocities, **self.others}
        planes = {head: stack(picture) for head, stack in stacks.items() if stack is not None}
        if self.combine is not None:
            cues = [planes["onset"].detach(), planes["frame"]] if "onset" in planes else [planes["frame"]]
            correction = self.combine(torch.cat(cues, dim=2).flatten(2).sigmoid())
            planes["frame"] = planes["frame"] + correction.unsqueeze(2)
        return torch.cat([planes[head] for head in self.heads], dim=2)
