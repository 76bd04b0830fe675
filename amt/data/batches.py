"""Training batches. A batch depends only on the seed, the step and the rank."""

import math
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor

from amt.audio import read_audio
from amt.data.augmentation import Augmentation
from amt.data.cache import Cache
from amt.data.pieces import Piece
from amt.data.targets import targets
from amt.inference.scorer import Signature
from amt.notes import Notes


class Batch(NamedTuple):
    samples: Tensor
    """`[excerpts, samples]` as cached, before augmentation."""
    speeds: Tensor
    """`[excerpts]`: how much faster augmentation is to play each. The targets already allow for it."""
    targets: Tensor
    """`[excerpts, frames, heads, pitches]`."""


class Batches(torch.utils.data.Dataset[Batch]):
    """Indexed by step. `sources` pairs each data set's training pieces with its weight in the mix.

    An excerpt has `margin_frames` more audio than targets at each end, as context for the frontend.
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
        self.cumulative = np.cumsum(np.concatenate(chances))

    def __getitem__(self, step: int) -> Batch:
        rng, signature = np.random.default_rng([self.seed, step, self.rank]), self.signature
        rate, margin = signature.sample_rate, self.margin_frames * signature.hop_samples
        lead, length = self.augmentation.span(self.samples, rate)
        audio = np.zeros((self.excerpts, length), dtype=np.float16)
        semitones, speeds = self.augmentation.draw_shifts(rng, self.excerpts)
        planes = []
        for row, index in enumerate(np.searchsorted(self.cumulative, rng.random(self.excerpts) * self.cumulative[-1])):
            samples, notes = self._recording(self.pieces[index], rng)
            labelled = math.ceil(self.frames * signature.hop_samples * speeds[row])
            # Excerpts may hang over both ends a little, as the first and last frames of a file do.
            first = int(rng.integers(-labelled // 8, max(len(samples) - labelled * 7 // 8, 1)))
            start = first - round(margin * speeds[row]) - lead
            part = samples[max(start, 0) : max(start + length, 0)]
            audio[row, max(-start, 0) :][: len(part)] = part
            notes = notes.excerpt(first / rate, (first + labelled) / rate + signature.frame_s, 1 / speeds[row])
            pitches = range(signature.lowest_pitch - semitones[row], signature.highest_pitch + 1 - semitones[row])
            planes.append(targets(notes, self.frames, signature.frame_s, pitches, len(signature.heads)))
        return Batch(torch.from_numpy(audio), torch.from_numpy(speeds), torch.from_numpy(np.stack(planes)))

    def _recording(self, piece: Piece, rng: np.random.Generator) -> tuple[np.ndarray, Notes]:
        if piece.variation:
            audio, notes = piece.variation(int(rng.integers(2**62)))
            return read_audio(audio, self.cache.sample_rate), notes
        return self.cache.samples(piece), self.cache.notes(piece)
