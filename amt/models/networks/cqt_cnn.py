"""An image network on the CQT: MHMTM (thesis 5.4.4) or, with `onsets`, DT (5.3.2).

Published: 36 bins an octave, normalised and logarithmic, a few frames at a time, and 88 sigmoid outputs; DT starts
its notes at detected onsets. Neither gives its layers, so those are ours, as is finding DT's onsets with a second
head on the same network.
"""

from collections.abc import Sequence

from torch import Tensor

from amt.frontends.base import Frontend
from amt.models.base import Network, pitch_outputs
from amt.models.features import Picture
from amt.models.layers.convolutional import ConvolutionStack


class CqtCnn(Network):
    def __init__(self, frontend: Frontend, filters: Sequence[int], dense: int, dropout: float, onsets: bool) -> None:
        super().__init__()
        self.heads = ("frame", "onset") if onsets else ("frame",)
        self.picture, self.stack = Picture(frontend), ConvolutionStack(frontend, filters, dense, dropout)
        self.output = pitch_outputs(dense, len(self.heads) * len(self.pitches))
        self.context_frames = (self.picture.past_frames + self.stack.reach, self.stack.reach)

    def forward(self, spectrum: Tensor) -> Tensor:
        logits = self.output(self.stack(self.picture(spectrum)))
        return logits.reshape(logits.shape[0], -1, len(self.heads), len(self.pitches))
