"""What the methods without gradient training share."""

from collections.abc import Iterable, Sequence

import torch
from torch import Tensor
from torch.nn import functional as F

from amt.errors import AmtError
from amt.frontends.base import Frontend
from amt.frontends.fft import FFT
from amt.models.base import Network

_NEAR_S = 0.1
_FAR_S = 2.0
_BLOCK_FRAMES = 256


class Method(Network):
    """Turns each frame's `salience` into logits, by comparing it with the strongest pitch nearby in time."""

    pitches = range(33, 97)
    floor = 1e-4
    """The salience of near silence."""

    def __init__(self, frontend: Frontend, heads: Sequence[str] = ("frame",)) -> None:
        super().__init__()
        if list(heads) != ["frame"]:
            raise AmtError(f"model.heads must be [frame], which is all that a method has, not [{', '.join(heads)}]")
        self.near = round(_NEAR_S / frontend.frame_s)
        self.far = round(_FAR_S / frontend.frame_s)
        self.context_frames = (self.far, self.near)

    def salience(self, spectra: Tensor) -> Tensor:
        """`[frames, channels, 2, bins]` to `[frames, pitches]`, not negative."""
        raise NotImplementedError

    def fit(self, examples: Iterable[tuple[Tensor, Tensor]]) -> None:
        """Learn any templates from pairs of spectra and `[frames, pitches]` of what sounds."""

    def forward(self, spectrum: Tensor) -> Tensor:
        blocks = spectrum.flatten(0, 1).split(_BLOCK_FRAMES)
        salience = torch.cat([self.salience(block) for block in blocks]).unflatten(0, spectrum.shape[:2])
        peaks = salience.amax(2).unsqueeze(1)
        near = _running_maximum(peaks, self.near, self.near)
        far = _running_maximum(peaks, self.far, self.near)
        level = torch.maximum(near, 0.4 * far).transpose(1, 2) + self.floor
        return (2 * torch.log(4 * salience / level + 1e-3)).unsqueeze(2)


def _running_maximum(x: Tensor, past: int, future: int) -> Tensor:
    return F.max_pool1d(F.pad(x, (past, future)), past + 1 + future, stride=1)


def best_of_each_semitone(fine: Tensor, steps: int) -> Tensor:
    return fine.unflatten(-1, (-1, steps)).amax(-1)


def require_plain_fft(frontend: Frontend) -> None:
    if not isinstance(frontend, FFT) or frontend.two_sided or frontend.window.min() < frontend.window.max():
        raise AmtError("this method works on waveforms, so it needs frontend=fft with frontend.taper=false")


def waveforms(spectra: Tensor) -> Tensor:
    """The samples of each frame, less their mean, from an untapered FFT."""
    bins = F.pad(torch.complex(spectra[:, 0, 0], spectra[:, 0, 1]), (1, 0))
    return torch.fft.irfft(bins, norm="forward")
