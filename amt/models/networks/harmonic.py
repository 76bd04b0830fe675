"""A network whose weights are shared across pitch, with the harmonic series built in.

Activations are `[batch, frames, semitones, channels]`. Each pitch sees its own partials first, and then, in the
`pitch` blocks, the notes whose partial it might be.
"""

from collections.abc import Sequence
from itertools import groupby

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn import functional as F

from amt.errors import AmtError
from amt.frontends.base import Frontend, magnitude
from amt.models.base import Network
from amt.models.features import Loudness, PhaseAdvance, previous_frames
from amt.models.layers.outputs import PRIOR_LOGITS, HeadNames, prior_bias
from amt.models.layers.pitchwise import Mix, Partials, gather, projection
from amt.models.layers.recurrence import SpanLSTM
from amt.models.layers.slicing import slices
from amt.music.pitch import hz_to_midi
from amt.settings import Amount, Count, Positive

_SEMITONES = 98  # from A0 up, so that high notes have partials too
_BINS_PER_SEMITONE = 3
_RELATIVES = (-31, -28, -24, -19, -12, -7, -5, -2, -1, 1, 2, 7, 12, 19, 24)


class _SemitoneFeatures(nn.Module):
    """Features `[batch, frames, semitones, width]` from two neighbouring frontend frames.

    These are the magnitudes in both, and with `phase` the first channel as a complex number whose angle is
    its advance from one to the other. Without, magnitudes fill those places, so the cost is the same.
    """

    projection: Tensor | None

    def __init__(
        self, frontend: Frontend, lowest_pitch: int, stride: int, level_frames: int, gain: float, phase: bool
    ) -> None:
        super().__init__()
        self.stride = stride
        self.phase = phase
        self.loudness = Loudness(level_frames, 0, gain)
        self.advance = PhaseAdvance(frontend)
        self.width = (2 * frontend.channels + 2) * _BINS_PER_SEMITONE
        wanted = lowest_pitch + (np.arange(_SEMITONES * _BINS_PER_SEMITONE) - 1) / _BINS_PER_SEMITONE
        self.register_buffer(
            "projection", projection(hz_to_midi(frontend.frequencies_hz.clip(min=1)), wanted), persistent=False
        )

    def forward(self, spectrum: Tensor) -> Tensor:
        before = previous_frames(spectrum)[:, :: self.stride]
        after = spectrum[:, :: self.stride]
        sizes = self.loudness(torch.cat([magnitude(after), magnitude(before)], dim=2))
        size = sizes[:, :, :1]
        if self.phase:
            real, imag = self.advance(before[:, :, :1], after[:, :, :1])
            features = torch.cat([sizes, size * real, size * imag], dim=2)
        else:
            features = torch.cat([sizes, size * size / 4, torch.exp(-size)], dim=2)
        if self.projection is not None:
            features = features @ self.projection
        return features.transpose(2, 3).reshape(features.shape[0], features.shape[1], _SEMITONES, self.width)


class _TimeBlock(nn.Module):
    """Convolution, batch norm and ReLU. Three taps in time, `dilation` apart, the last of them `ahead` frames on."""

    def __init__(self, inputs: int, outputs: int, dilation: int, ahead: int, pitch_taps: int = 1) -> None:
        super().__init__()
        self.past = 2 * dilation - ahead
        self.ahead = ahead
        # A convolution pads both ends alike, which costs no copy; uneven padding is done beforehand.
        padding = (ahead if self.past == ahead else 0, pitch_taps // 2)
        self.convolution = nn.Conv2d(
            inputs, outputs, (3, pitch_taps), padding=padding, dilation=(dilation, 1), bias=False
        )
        self.norm = nn.BatchNorm2d(outputs)

    def forward(self, x: Tensor) -> Tensor:
        x = x.permute(0, 3, 1, 2)
        if self.past != self.ahead:
            x = F.pad(x, (0, 0, self.past, self.ahead))
        return F.relu(self.norm(self.convolution(x))).permute(0, 2, 3, 1)


class _PitchBlock(nn.Module):
    """Mixes in a few channels from each related pitch, and their maximum over all pitches."""

    past = ahead = 0

    def __init__(self, channels: int, shared: int, pitches: int) -> None:
        super().__init__()
        self.pitches = pitches
        self.narrow = nn.Linear(channels, 3 * shared)
        self.mix = Mix((len(_RELATIVES) + 2) * shared, channels)

    def forward(self, x: Tensor) -> Tensor:
        related, overall, own = self.narrow(x).chunk(3, dim=3)
        return self.mix(gather(related, _RELATIVES, self.pitches, overall.amax(2, keepdim=True), own))


class _LSTMBlock(nn.Module):
    """A bidirectional LSTM along time, run on each pitch."""

    def __init__(self, channels: int, units: int, span_frames: int) -> None:
        super().__init__()
        self.norm = nn.LayerNorm(channels)
        self.lstm = SpanLSTM(channels, units, span_frames)
        self.past = self.lstm.past_frames
        self.ahead = self.lstm.future_frames
        self.mix = nn.Linear(2 * units, channels)
        nn.init.zeros_(self.mix.weight)
        nn.init.zeros_(self.mix.bias)

    def forward(self, x: Tensor) -> Tensor:
        batch, frames, pitches, _ = x.shape
        states = self.lstm(self.norm(x).transpose(1, 2).flatten(0, 1))
        return self.mix(states).reshape(batch, pitches, frames, -1).transpose(1, 2)


class Harmonic(Network):
    """Heads over residual `blocks`, each of which is one of:

    - `[time, dilation, ahead]`: three taps in time, the last of them `ahead` frames in the future;
    - `[pitch, channels]`: that many channels from each harmonically related pitch;
    - `[lstm, units, span]`: a bidirectional `SpanLSTM` on each pitch, after which the network cannot stream.
    """

    def __init__(
        self,
        frontend: Frontend,
        blocks: Sequence[Sequence[str | int]],
        stem: Count = 24,
        channels: Count = 40,
        frame_s: Positive = 0.032,
        level_s: Amount = 2.0,
        phase: bool = False,
        gain: Positive = 100.0,
        heads: HeadNames = ("frame", "onset", "velocity"),
    ) -> None:
        super().__init__()
        self.heads = tuple(heads)
        self.stride = max(round(frame_s / frontend.frame_s), 1)
        level_frames = round(level_s / (self.stride * frontend.frame_s))
        self.input = _SemitoneFeatures(frontend, self.pitches.start, self.stride, level_frames, gain, phase)
        self.stem = _TimeBlock(self.input.width, stem, pitch_taps=3, dilation=1, ahead=1)
        self.partials = Partials(stem, channels, len(self.pitches))
        self.register = nn.Parameter(torch.zeros(len(self.pitches), channels))  # an embedding of each pitch

        layers: list[_TimeBlock | _PitchBlock | _LSTMBlock] = []
        for block in blocks:
            match block:
                case ["time", int(dilation), int(ahead)] if 0 <= ahead <= 2 * dilation:
                    layers.append(_TimeBlock(channels, channels, dilation=dilation, ahead=ahead))
                case ["pitch", int(shared)]:
                    layers.append(_PitchBlock(channels, shared, len(self.pitches)))
                case ["lstm", int(units), int(span_frames)]:
                    layers.append(_LSTMBlock(channels, units, span_frames))
                    self.streams = False
                case _:
                    raise AmtError(f"model.blocks: {block} is not a valid time, pitch or lstm block")
        self.blocks = nn.ModuleList(layers)
        self._runs = [list(run) for _, run in groupby(layers, lambda layer: isinstance(layer, _LSTMBlock))]
        # Blocks start small, so that ones added to a trained network leave it nearly as it was.
        for module in self.blocks.modules():
            if isinstance(module, nn.BatchNorm2d):
                nn.init.constant_(module.weight, 0.2)
        self.output = nn.Linear(channels, len(heads))
        self.output.bias = prior_bias(heads, 1, PRIOR_LOGITS | {"frame": -3.5})
        self.context_frames = (
            level_frames + 2 + sum(layer.past for layer in layers),
            1 + sum(layer.ahead for layer in layers),
        )

    def forward(self, spectrum: Tensor) -> Tensor:
        # An LSTM cannot be compiled, so what lies between LSTMs is in calls of its own, which can.
        x = self._embed(spectrum)
        for blocks in self._runs:
            if isinstance(blocks[0], _LSTMBlock):
                for block in blocks:
                    x = x + block(x)
            else:
                x = _residual(x, blocks)
        return self.output(x).transpose(2, 3)

    def _embed(self, spectrum: Tensor) -> Tensor:
        x = self.partials(self.stem(self.input(spectrum)))
        return x + self.register.to(x.dtype)


def _residual(x: Tensor, blocks: Sequence[nn.Module]) -> Tensor:
    """Add each block's output to its input. A time block keeps pitches apart, and a pitch block frames."""
    for block in blocks:
        parts = slices(x, dim=2 if isinstance(block, _TimeBlock) else 1)
        if len(parts) == 1:
            x = x + block(x)
        else:
            for part in parts:
                part += block(part)
    return x
