"""The network that finds drum hits, and its heads. `amt.stages.drums` turns their scores into hits."""

from collections.abc import Sequence

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn import functional as F

from amt.frontends.base import Frontend, magnitude
from amt.models.base import SILENT_LOGIT, Network
from amt.models.heads import Head, cross_entropy
from amt.music.frames import Frames
from amt.music.performance import Performance
from amt.precision import full_precision
from amt.stages.drums.peaks import OTHER_KEYS

_PLANE_WIDTH = 16
_LEVEL_REACH_S = 1.5
_MEAN_REACH_S = 0.8
_FLOOR = 3e-3  # of the level, which is 75 dB or so under a kick drum
_SILENCE = 1e-9
_KIT_REACH_S = 0.75


class DrumHead(Head):
    abstract = True
    axis = "drums"
    needs = ("drums",)


class Hit(DrumHead):
    """Whether a drum is struck."""

    def target(self, labels: Performance, frames: Frames) -> np.ndarray:
        assert labels.drums is not None
        return frames.peaks(labels.drums.time_s, labels.drums.kind)

    def loss(self, logits: Tensor, target: Tensor) -> Tensor:
        return cross_entropy(logits, target, positive=2.0)


class Force(DrumHead):
    """A hit's velocity, as a share of 127. It counts only around hits whose velocity is known."""

    def target(self, labels: Performance, frames: Frames) -> np.ndarray:
        assert labels.drums is not None
        return frames.values(labels.drums.time_s, labels.drums.velocity / 127, labels.drums.kind)

    def loss(self, logits: Tensor, target: Tensor) -> Tensor:
        return 0.1 * _mean_where(target > 0, (logits.sigmoid() - target).abs())


class Variant(DrumHead):
    """Whether a hit is on one of `OTHER_KEYS`. The target is 2 if so, 1 if not, and 0 between hits."""

    def target(self, labels: Performance, frames: Frames) -> np.ndarray:
        assert labels.drums is not None
        is_other = np.isin(labels.drums.key, [key for keys in OTHER_KEYS.values() for key in keys])
        return frames.values(labels.drums.time_s, 1.0 + is_other, labels.drums.kind)

    def loss(self, logits: Tensor, target: Tensor) -> Tensor:
        errors = F.binary_cross_entropy_with_logits(logits, (target > 1.5).float(), reduction="none")
        return 0.04 * _mean_where(target > 0, errors)


class Kit(Head):
    """Whether a drummer is playing."""

    axis = "none"
    needs = ("drums",)

    def target(self, labels: Performance, frames: Frames) -> np.ndarray:
        assert labels.drums is not None
        times_s = labels.drums.time_s[labels.drums.kind >= 0]
        return frames.cover(times_s - _KIT_REACH_S, times_s + _KIT_REACH_S)

    def loss(self, logits: Tensor, target: Tensor) -> Tensor:
        return 0.03 * cross_entropy(logits, target)


class DrumNetwork(Network):
    """Convolutions over time and frequency find attacks, and dilated ones over time compare neighbouring hits."""

    heads = ("hit", "force", "variant", "kit")
    pitches = range(_PLANE_WIDTH)  # no head runs along them, so they are only what each head reads

    def __init__(
        self,
        frontend: Frontend,
        bands: int = 64,
        filters: Sequence[int] = (16, 16, 32),
        channels: int = 96,
        dilations: Sequence[int] = (1, 2, 4, 8, 16, 32, 48, 3, 1),
        dropout: float = 0.0,
    ) -> None:
        super().__init__()
        self.bands = _Bands(frontend, bands)
        layers: list[nn.Module] = []
        inputs = 2 * frontend.channels + 1
        for index, outputs in enumerate(filters):
            stride = 2 if index else 1
            layers += [nn.Conv2d(inputs, outputs, 3, (1, stride), 1, bias=False), nn.BatchNorm2d(outputs), nn.ReLU()]
            bands = -(-bands // stride)
            inputs = outputs
        self.attacks = nn.Sequential(*layers)
        self.gather = nn.Sequential(nn.Dropout(dropout), nn.Linear(inputs * bands, channels))
        self.blocks = nn.ModuleList(_block(channels, dilation, dropout) for dilation in dilations)
        self.planes = nn.Linear(channels, len(self.heads) * _PLANE_WIDTH)
        reach = self.bands.level_frames + self.bands.mean_frames + len(filters) + sum(dilations)
        self.context_frames = (reach, reach)

    def forward(self, spectrum: Tensor) -> Tensor:
        attacks = self.attacks(self.bands(spectrum))
        hidden = self.gather(attacks.transpose(1, 2).flatten(2)).transpose(1, 2).unsqueeze(2)
        for block in self.blocks:
            hidden = hidden + block(hidden)
        planes = self.planes(hidden.squeeze(2).transpose(1, 2)) + SILENT_LOGIT
        return planes.reshape(planes.shape[0], -1, len(self.heads), _PLANE_WIDTH)


class _Bands(nn.Module):
    """`[batch, features, frames, bands]`: each band's arithmetic and geometric mean, as logarithms at any volume.

    The second follows the noise between a backing's partials, which is where a quiet drum shows. The last feature is
    its rise above its own mean over the seconds around, which no equaliser changes.
    """

    weights: Tensor

    def __init__(self, frontend: Frontend, bands: int) -> None:
        super().__init__()
        self.level_frames = round(_LEVEL_REACH_S / frontend.frame_s)
        self.mean_frames = round(_MEAN_REACH_S / frontend.frame_s)
        hz = frontend.frequencies_hz
        warped = np.log(hz.clip(min=0) + 250)  # linear among the kick's bins, and logarithmic above
        centres = np.linspace(np.log(280), warped.max(), bands + 1)
        weights = (1 - np.abs(warped[:, None] - centres[:-1]) / (centres[1] - centres[0])).clip(min=0)
        weights /= weights.sum(axis=0).clip(min=1e-9)
        self.register_buffer("weights", torch.tensor(weights, dtype=torch.float32), persistent=False)

    def forward(self, spectrum: Tensor) -> Tensor:
        with full_precision(spectrum.device):
            magnitudes = magnitude(spectrum).transpose(1, 2)
            means = magnitudes @ self.weights
            level = F.avg_pool1d(means[:, :1].mean(3), 2 * self.level_frames + 1, 1, self.level_frames)
            level = level.unsqueeze(3) + _SILENCE
            floor = _FLOOR * level
            logs = torch.cat([(means + floor).log(), (magnitudes + floor).log() @ self.weights], dim=1)
            features = (logs - level.log() + 1.5) / 2
            between = features[:, means.shape[1]].unsqueeze(1)
            return torch.cat([features, 2 * (between - _running_mean(between, self.mean_frames))], dim=1)


def _running_mean(picture: Tensor, reach: int) -> Tensor:
    """Over frames, as a difference of sums, which costs a hundredth of pooling."""
    width = 2 * reach + 1
    sums = F.pad(picture, (0, 0, reach + 1, reach)).cumsum(2)
    return (sums[:, :, width:] - sums[:, :, :-width]) / width


def _block(channels: int, dilation: int, dropout: float) -> nn.Module:
    """Two-dimensional with a height of 1, for which ONNX Runtime has faster kernels."""
    convolution = nn.Conv2d(channels, channels, (1, 3), padding=(0, dilation), dilation=(1, dilation), bias=False)
    return nn.Sequential(convolution, nn.BatchNorm2d(channels), nn.ReLU(), nn.Dropout(dropout))


def _mean_where(known: Tensor, errors: Tensor) -> Tensor:
    return (errors * known).sum() / (known.sum() + 1)
