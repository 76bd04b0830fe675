"""Training batches. A batch depends only on the seed, the step and the rank, which is what makes resuming exact.

An excerpt's audio is longer than the frames that it has targets for:

    | lead | margin | labelled frames | margin | spare |

The margins are context for the frontend. The lead and the spare are for augmentation, which plays the excerpt faster
or slower and in a room, and then cuts them off.
"""

from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np
import torch
from torch import Tensor

from amt.data.augmentation import Augmentation
from amt.data.mixture import Mixture
from amt.data.targets import Excerpt, Targets
from amt.models.base import Model
from amt.precision import full_precision
from amt.settings import Count, Positive

_OVERHANG = 1 / 8  # of an excerpt may lie outside its recording, as the first and last frames of a file do


@dataclass(frozen=True)
class BatchSettings:
    """For each device."""

    excerpts: Count
    frames: Count
    new_clips: Positive | None = None
    """Generated clips that come into play at each step, so that training need not wait for them all."""


class Batch(NamedTuple):
    samples: Tensor
    """`[excerpts, samples]` as cached, before augmentation."""
    speeds: Tensor
    """`[excerpts]`: how much faster augmentation is to play each. The targets already allow for it."""
    targets: Tensor
    """`[excerpts, frames, outputs]`, with the heads side by side."""

    def __reduce__(self) -> tuple[Any, ...]:
        """It leaves a loader process as one tensor, since handing each over takes a quarter of a GPU's step."""
        packed = torch.cat([part.flatten().view(torch.uint8) for part in (self.targets, self.speeds, self.samples)])
        return _unpacked, (packed, self.targets.shape)


def _unpacked(packed: Tensor, targets_shape: torch.Size) -> Batch:
    excerpts = targets_shape[0]
    targets_end = torch.float.itemsize * targets_shape.numel()
    speeds_end = targets_end + torch.float.itemsize * excerpts
    return Batch(
        samples=packed[speeds_end:].view(torch.half).view(excerpts, -1),
        speeds=packed[targets_end:speeds_end].view(torch.float),
        targets=packed[:targets_end].view(torch.float).view(targets_shape),
    )


class Batches(torch.utils.data.Dataset[Batch]):
    """Indexed by step, without end."""

    def __init__(
        self,
        mixture: Mixture,
        model: Model,
        augmentation: Augmentation,
        settings: BatchSettings,
        seed: int,
        targets: Targets | None = None,
    ) -> None:
        self.mixture = mixture
        self.augmentation = augmentation
        self.settings = settings
        self.seed = seed
        self.rank = 0
        self.signature = model.signature
        self.margin_frames = model.margin_frames
        self.targets = targets or Targets(model.heads, model.signature)
        self._model_samples = (settings.frames + 2 * model.margin_frames) * model.signature.hop_samples - 1
        self._lead, self._read_samples = augmentation.span(self._model_samples, model.signature.sample_rate)

    def __getitem__(self, step: int) -> Batch:
        rng = np.random.default_rng([self.seed, step, self.rank])
        count = self.settings.excerpts
        semitones, speeds = self.augmentation.draw_shifts(rng, count)
        pieces = self.mixture.draw(rng, count, self._clips_in_play(step))
        positions = rng.random(count)
        audio = np.zeros((count, self._read_samples), dtype=np.float16)
        excerpts = []
        for row, piece in enumerate(pieces):
            samples, labels = self.mixture.recording(piece, rng)
            speed = float(speeds[row])
            start_s = self._cut(samples, positions[row], speed, into=audio[row])
            excerpts.append(Excerpt(labels, start_s, speed, int(semitones[row]), rng))
        targets = self.targets.of(excerpts, self.settings.frames)
        return Batch(torch.from_numpy(audio), torch.from_numpy(speeds), torch.from_numpy(targets))

    def augmented(self, batch: Batch) -> tuple[Tensor, dict[str, Tensor]]:
        """The samples to train on and each head's targets, made on the batch's device."""
        with full_precision(batch.samples.device):
            samples, targets = self.augmentation(*batch, self._model_samples, self.signature.sample_rate)
        return samples, self.targets.by_name(targets)

    def _clips_in_play(self, step: int) -> int | None:
        return self.settings.excerpts + int(self.settings.new_clips * step) if self.settings.new_clips else None

    def _cut(self, samples: np.ndarray, position: float, speed: float, into: np.ndarray) -> float:
        """Copy the excerpt at `position`, from 0 to 1, and return the time of its first labelled frame."""
        hop = self.signature.hop_samples * speed
        labelled = self.settings.frames * hop
        room = max(len(samples) - (1 - 2 * _OVERHANG) * labelled, 0)
        first_labelled = round(position * room - _OVERHANG * labelled)
        start = first_labelled - round(self.margin_frames * hop) - self._lead
        inside = samples[max(start, 0) : max(start + len(into), 0)]
        into[max(-start, 0) :][: len(inside)] = inside
        return first_labelled / self.signature.sample_rate
