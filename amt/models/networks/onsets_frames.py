"""Onsets and Frames (Hawthorne et al. 2018), the thesis's DOPT (5.6.1).

Published: mel input; an onset stack with a BiLSTM; a frame stack whose BiLSTM also reads the onsets, without
passing gradients back to them; a velocity stack. Ours: level and layer normalisation, soft onset targets, absolute
velocities, a residual path around the last BiLSTM, and the config's sizes.
"""

from collections.abc import Sequence

import torch
from torch import Tensor, nn

from amt.frontends.base import Frontend
from amt.models.base import Network, pitch_outputs
from amt.models.features import Picture
from amt.models.layers.convolutional import ConvolutionStack
from amt.models.layers.recurrence import SpanLSTM


class OnsetsFrames(Network):
    heads, streams = ("frame", "onset", "velocity"), False

    def __init__(
        self, frontend: Frontend, filters: Sequence[int], dense: int, units: int, dropout: float, span_frames: int
    ) -> None:
        super().__init__()
        self.picture, keys = Picture(frontend), len(self.pitches)
        onsets, frames, velocities = (ConvolutionStack(frontend, filters, dense, dropout) for _ in range(3))
        self.onsets = nn.Sequential(onsets, SpanLSTM(dense, units, span_frames), pitch_outputs(2 * units, keys))
        self.frames = nn.Sequential(frames, pitch_outputs(dense, keys))
        self.velocities = nn.Sequential(velocities, nn.Linear(dense, keys))
        self.combine = nn.Sequential(last := SpanLSTM(2 * keys, units, span_frames), nn.Linear(2 * units, keys))
        reach = onsets.reach + 2 * last.context_frames[0]
        self.context_frames = (self.picture.past_frames + reach, reach)

    def forward(self, spectrum: Tensor) -> Tensor:
        picture = self.picture(spectrum)
        onsets, frames = self.onsets(picture), self.frames(picture)
        frames = frames + self.combine(torch.cat([onsets.detach(), frames], dim=2).sigmoid())
        return torch.stack([frames, onsets, self.velocities(picture)], dim=2)
