"""Training batches. A batch depends only on the seed, the step and the rank."""

from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np
import torch
from torch import Tensor

from amt.audio import read_audio
from amt.data.augmentation import Augmentation
from amt.data.cache import Cache
from amt.data.pieces import Piece
from amt.data.targets import targets
from amt.inference.scorer import Signature
from amt.music.notes import Notes
from amt.precision import full_precision

_GAP_FRAMES = 3


class Batch(NamedTuple):
    samples: Tensor
    """`[excerpts, samples]` as cached, before augmentation."""
    speeds: Tensor
    """`[excerpts]`: how much faster augmentation is to play each. The targets already allow for it."""
    targets: Tensor
    """`[excerpts, frames, heads, pitches]`."""

    def __reduce__(self) -> tuple[Any, ...]:
        """It leaves a loader process as one tensor, since handing each over takes a quarter of a GPU's step."""
        packed = torch.cat([part.flatten().view(torch.uint8) for part in (self.targets, self.speeds, self.samples)])
        return _unpacked, (packed, self.targets.shape)


def _unpacked(packed: Tensor, shape: torch.Size) -> Batch:
    planes, speeds, samples = packed.tensor_split([4 * shape.numel(), 4 * (shape.numel() + shape[0])])
    return Batch(
        samples.view(torch.half).view(shape[0], -1), speeds.view(torch.float), planes.view(torch.float).view(shape)
    )


class Batches(torch.utils.data.Dataset[Batch]):
    """Indexed by step. `sources` pairs each data set's training pieces with its weight in the mix.

    An excerpt has `margin_frames` more audio than targets at each end, as context for the frontend.
    Generated clips come into play `new_clips` a step, if that is set, so that training does not wait for them all.
    """

    def __init__(
        self,
        sources: Sequence[tuple[Sequence[Piece], float]],
        cache: Cache,
        signature: Signature,
        augmentation: Augmentation,
        excerpts: int,
        frames: int,
        margin_frames: int,
        seed: int,
        rank: int = 0,
        new_clips: float | None = None,
    ) -> None:
        self.cache, self.signature, self.augmentation = cache, signature, augmentation
        self.excerpts, self.frames, self.margin_frames, self.seed, self.rank = (
            excerpts,
            frames,
            margin_frames,
            seed,
            rank,
        )
        self.samples = (frames + 2 * margin_frames) * signature.hop_samples - 1
        self.pieces = [piece for pieces, _ in sources for piece in pieces]
        chances = []
        for pieces, weight in sources:
            lengths = np.array([piece.duration_s or len(cache.samples(piece)) / cache.sample_rate for piece in pieces])
            chances.append(weight * lengths / lengths.sum())
        self.cumulative, self.new_clips = np.cumsum(np.concatenate(chances)), new_clips
        counts = [len(pieces) for pieces, _ in sources]
        self.first_of_source = np.repeat(np.cumsum(counts) - counts, counts)

    def __getitem__(self, step: int) -> Batch:
        rng, signature = np.random.default_rng([self.seed, step, self.rank]), self.signature
        rate, margin = signature.sample_rate, self.margin_frames * signature.hop_samples
        lead, length = self.augmentation.span(self.samples, rate)
        audio = np.zeros((self.excerpts, length), dtype=np.float16)
        semitones, speeds = self.augmentation.draw_shifts(rng, self.excerpts)
        chosen = np.searchsorted(self.cumulative, rng.random(self.excerpts) * self.cumulative[-1]).tolist()
        starts_s, tables = [], []
        for row, (index, speed, place) in enumerate(
            zip(chosen, speeds.tolist(), rng.random(self.excerpts).tolist(), strict=True)
        ):
            samples, notes = self._recording(self._in_play(index, step), rng)
            labelled = self.frames * signature.hop_samples * speed
            # Excerpts may hang over both ends a little, as the first and last frames of a file do.
            first = round(place * max(len(samples) - 0.75 * labelled, 0) - labelled / 8)
            start = first - round(margin * speed) - lead
            part = samples[max(start, 0) : max(start + length, 0)]
            audio[row, max(-start, 0) :][: len(part)] = part
            early = notes.table[: notes.onset_s.searchsorted((first + labelled) / rate + signature.frame_s)]
            tables.append(early[early[:, 1] > first / rate - signature.frame_s])
            starts_s.append(first / rate)
        planes = self._targets(tables, np.array(starts_s), speeds, semitones)
        return Batch(torch.from_numpy(audio), torch.from_numpy(speeds), torch.from_numpy(planes))

    def augmented(self, batch: Batch) -> tuple[Tensor, Tensor]:
        """The samples and targets to train on, made on the batch's device."""
        with full_precision(batch.samples.device):
            return self.augmentation(*batch, self.samples, self.signature.sample_rate)

    def _targets(
        self, tables: list[np.ndarray], starts_s: np.ndarray, speeds: np.ndarray, semitones: np.ndarray
    ) -> np.ndarray:
        """All excerpts' notes are laid end to end, with gaps, and drawn in one go."""
        frame_s, stride = self.signature.frame_s, self.frames + 2 * _GAP_FRAMES
        row, table = np.repeat(np.arange(len(tables)), list(map(len, tables))), np.concatenate(tables)
        frames = ((table[:, :2] - starts_s[row, None]) / (speeds[row, None] * frame_s)).clip(-2, self.frames + 1)
        table[:, :2] = (frames + _GAP_FRAMES + stride * row[:, None]) * frame_s
        table[:, 2] += semitones[row]
        planes = targets(Notes(table), len(tables) * stride, frame_s, self.signature.pitches, len(self.signature.heads))
        return planes.reshape(len(tables), stride, *planes.shape[1:])[:, _GAP_FRAMES:-_GAP_FRAMES]

    def _in_play(self, index: int, step: int) -> Piece:
        if self.new_clips and self.pieces[index].duration_s:
            first = int(self.first_of_source[index])
            index = first + (index - first) % (self.excerpts + int(self.new_clips * step))
        return self.pieces[index]

    def _recording(self, piece: Piece, rng: np.random.Generator) -> tuple[np.ndarray, Notes]:
        if piece.variation:
            audio, notes = piece.variation(int(rng.integers(2**62)))
            return read_audio(audio, self.cache.sample_rate), notes
        return self.cache.samples(piece), self.cache.notes(piece)
