"""An image network on the CQT: MHMTM (thesis 5.4.4) or, with `onsets`, DT (5.3.2).

Published: 36 bins an octave, normalised and logarithmic, a few frames at a time, and 88 sigmoid outputs; DT starts
its notes at detected onsets. Neither gives its layers, so those are ours, as is finding DT's onsets with a second
head on the same network.
"""

from collections.abc import Sequence

from torch import Tensor

from amt.frontends.base import Frontend
from amt.models.base import Network
from amt.models.features import Picture
from amt.models.layers.convolutional import ConvolutionStack
from amt.models.layers.outputs import HeadNames, HeadOutputs
from amt.settings import Count, Share


class CqtCnn(Network):
    """`onsets` adds `onset` to the heads."""

    def __init__(
        self,
        frontend: Frontend,
        filters: Sequence[Count],
        dense: Count,
        dropout: Share,
        onsets: bool = False,
        heads: HeadNames = ("frame",),
    ) -> None:
        super().__init__()
        self.heads = (*heads, "onset") if onsets and "onset" not in heads else tuple(heads)
        self.picture = Picture(frontend)
        self.stack = ConvolutionStack(frontend, filters, dense, dropout)
        self.output = HeadOutputs(dense, self.heads, len(self.pitches))
        self.context_frames = (self.picture.past_frames + self.stack.reach, self.stack.reach)

    def forward(self, spectrum: Tensor) -> Tensor:
        return self.output(self.stack(self.picture(spectrum)))
