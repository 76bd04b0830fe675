"""The frontend of the beats stage, which hears no samples."""

import numpy as np
from torch import Tensor

from amt.frontends.base import Frontend
from amt.stages.beats.clock import FRAME_RATE
from amt.stages.beats.cues import CHANNELS


class Cues(Frontend):
    """Passes on `[batch, frames, channels]`, which `amt.stages.beats.cues` has made from notes, hits and attacks."""

    def __init__(self) -> None:
        super().__init__(FRAME_RATE, hop_samples=1, frequencies_hz=np.zeros(0), reach_samples=0, channels=CHANNELS)

    def forward(self, cues: Tensor) -> Tensor:
        return cues
