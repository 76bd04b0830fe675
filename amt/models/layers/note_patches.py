"""Cutting each note's partials out of a constant-Q spectrum, where they lie at the same distances for every pitch."""

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn import functional as F

from amt.errors import AmtError
from amt.frontends.base import Frontend, magnitude
from amt.music.pitch import hz_to_midi

ATTACK_POINTS = 6
"""A note is read at points in time, of which so many are about its onset."""

_FIRST_FRAMES = np.arange(-2, 14)  # from the onset
_LATER_POINTS = 8  # spread over the rest of a long note
_BINS_PER_SEMITONE = 3
_PARTIALS = np.arange(1, 21)
_BANDS = 24  # of the spectral envelope
_BAND_BINS = 10  # from a band's centre to where its weight is a third
_RANGE = 8.0  # of the levels that are told apart, in nepers: 70 dB
_BELOW = 48  # silent bins below the spectrum
_ABOVE = 200


def _distances(partials: np.ndarray) -> np.ndarray:
    """In bins above the fundamental."""
    return 12 * _BINS_PER_SEMITONE * np.log2(partials)


class NotePatches(nn.Module):
    """For each note and each point in time: the levels in and between its partials, and where other notes have theirs.

    Levels are relative to the note's own. In training they vary by `unevenness_db` from partial to partial, as two
    instruments of a kind do, since the few that it learns from are soon known by heart.
    """

    offsets: Tensor
    centres: Tensor
    bins: Tensor
    comb: Tensor
    own_comb: Tensor
    partials_to_bands: Tensor
    first_frames: Tensor
    nearest_partial: Tensor

    def __init__(self, frontend: Frontend, unevenness_db: float) -> None:
        super().__init__()
        pitches = hz_to_midi(frontend.frequencies_hz.clip(min=1))
        if not np.allclose(np.diff(pitches), 1 / _BINS_PER_SEMITONE, atol=1e-3) or not 20 < pitches[0] < 22:
            raise AmtError("model=parts needs a frontend with 36 bins an octave from A0; use experiment=parts")
        self.frame_s = frontend.frame_s
        self.unevenness = unevenness_db / 20 * np.log(10)
        self.bin_of_pitch_0 = _BELOW - round(pitches[0] * _BINS_PER_SEMITONE)

        centres = np.rint(_distances(_PARTIALS)).astype(int)
        between = np.rint(_distances(np.array([0.5, 1.5, 2.5, 3.5, 4.5]))).astype(int)
        offsets = np.unique(
            [*between, *(centres[:, None] + [-1, 0, 1]).ravel(), *(centres[:5, None] + [-2, 2]).ravel()]
        )
        bins = np.arange(_BELOW + len(pitches) + _ABOVE)
        band_centres = np.linspace(_BELOW + 36, _BELOW + len(pitches), _BANDS)
        constants = {
            "offsets": offsets,
            "centres": offsets.searchsorted(centres),
            "nearest_partial": np.abs(offsets[:, None] - centres).argmin(axis=1),
            "first_frames": _FIRST_FRAMES.astype(np.float32),
            "bins": bins,
            "comb": _comb(np.arange(-len(bins), len(bins))),
            "own_comb": _comb(offsets),
            "partials_to_bands": (centres[:, None] - band_centres).astype(np.float32),
        }
        for name, values in constants.items():
            self.register_buffer(name, torch.from_numpy(values), persistent=False)
        self.point_width = (frontend.channels + 1) * len(offsets) + 1
        self.summary_width = 2 * _BANDS + 2

    @torch.no_grad()
    def forward(self, spectrum: Tensor, notes: Tensor) -> tuple[Tensor, Tensor, Tensor]:
        """The points `[batch, notes, points, width]`, whether the note sounds at each, and a summary of each note."""
        onset = notes[:, :, 0:1] / self.frame_s
        offset = notes[:, :, 1:2] / self.frame_s
        fundamental = (notes[:, :, 2].clamp(21, 108) * _BINS_PER_SEMITONE).round().long() + self.bin_of_pitch_0
        all_frames = torch.arange(spectrum.shape[1], device=spectrum.device)
        active = ((all_frames >= onset - 0.5) & (all_frames <= offset + 0.5) & (notes[:, :, 2:3] > 0)).float()
        frames = self._frames(onset, offset, all_frames[-1])
        sounding = active.gather(2, frames)

        levels = F.pad(_levels(spectrum), (_BELOW, _ABOVE)).transpose(2, 3)
        combs = self.comb[self.bins + (len(self.bins) - fundamental.unsqueeze(2))]
        claimed = active.transpose(1, 2) @ combs
        patches = self._cut(torch.cat([levels, claimed.unsqueeze(3).float()], dim=3), frames, fundamental)
        others = (patches[..., -1] - sounding.unsqueeze(3) * self.own_comb).clamp(0, 1)
        patches = patches[..., :-1]
        if self.training:
            patches = patches + self._unevenness(fundamental)[:, :, None, :, None] * (patches > 0)

        partials = patches[..., 0].index_select(3, self.centres)
        peak = (partials * sounding.unsqueeze(3)).amax((2, 3))
        relative = (patches - peak[:, :, None, None, None]).clamp(-_RANGE, 2) / 3 + 1
        points = torch.cat([relative.flatten(3), others, sounding.unsqueeze(3)], dim=3)

        clear = sounding.unsqueeze(3) * (1.05 - others.index_select(3, self.centres))
        envelope = self._envelope((partials - peak[:, :, None, None]) / 3 + 1, clear, fundamental)
        begun_before = (onset < 0).float()
        return points, sounding, torch.cat([envelope, peak.unsqueeze(2) / 2 - 3, begun_before], dim=2)

    def _frames(self, onset: Tensor, offset: Tensor, last: Tensor) -> Tensor:
        """`[batch, notes, points]`: every frame at first, and then as far apart as it takes to pass the note's end."""
        first = onset.clamp(min=0) + self.first_frames
        step = ((torch.minimum(offset + 3, last) - first[:, :, -1:]) / _LATER_POINTS).clamp(min=1)
        later = first[:, :, -1:] + step * torch.arange(1, _LATER_POINTS + 1, device=onset.device)
        return torch.minimum(torch.cat([first, later], dim=2).round().long().clamp(min=0), last)

    def _cut(self, maps: Tensor, frames: Tensor, fundamental: Tensor) -> Tensor:
        """From `[batch, frames, bins, channels]` to `[batch, notes, points, offsets, channels]`."""
        rows = frames + maps.shape[1] * torch.arange(maps.shape[0], device=maps.device)[:, None, None]
        places = rows * maps.shape[2] + fundamental.unsqueeze(2)
        return F.embedding(places.unsqueeze(3) + self.offsets, maps.flatten(0, 2))

    def _unevenness(self, fundamental: Tensor) -> Tensor:
        """`[batch, notes, offsets]`. Half of it is the same for all of an excerpt's notes."""
        each = torch.randn(*fundamental.shape, len(_PARTIALS), device=fundamental.device)
        depth = self.unevenness * torch.rand(len(fundamental), 1, 1, device=fundamental.device)
        return (depth * (each + torch.randn_like(each[:, :1])))[:, :, self.nearest_partial]

    def _envelope(self, levels: Tensor, weights: Tensor, fundamental: Tensor) -> Tensor:
        """The mean level in fixed bands of frequency, where a body or a bore has its formants, and how sure it is."""
        bands = torch.exp(-(((fundamental[:, :, None, None] + self.partials_to_bands) / _BAND_BINS) ** 2))
        sums = torch.stack([(levels * weights).sum(2), weights.sum(2)], dim=2) @ bands
        total, weight = sums.float().unbind(2)
        return torch.cat([total / (weight + 0.5), weight / (weight + 4)], dim=2)


def _levels(spectrum: Tensor) -> Tensor:
    """Log magnitudes `[batch, frames, channels, bins]`, from 0 in silence to `_RANGE` at the strongest."""
    magnitudes = magnitude(spectrum)
    strongest = magnitudes.amax((1, 2, 3), keepdim=True) + 1e-7
    return torch.log(1 + magnitudes * (float(np.exp(_RANGE)) / strongest))


def _comb(bins: np.ndarray) -> np.ndarray:
    """How much a note may be expected to cover the bins at these distances above its fundamental."""
    closeness = (1 - np.abs(bins[..., None] - _distances(_PARTIALS)) / 2.5).clip(min=0)
    return (closeness / np.sqrt(_PARTIALS)).sum(axis=-1).astype(np.float32)
