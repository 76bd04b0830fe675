"""LSTMs: a plain one, one that sums up a sequence, and one along time that is run as it was trained."""

import torch
from torch import Tensor, nn
from torch.nn import functional as F

from amt.models.layers.slicing import in_slices
from amt.precision import full_precision


class LSTM(nn.LSTM):
    """Maps `[batch, steps, inputs]` to its states, in float32.

    On a GPU, autocast runs LSTMs in float16 even when asked for bfloat16, and small gradients would vanish.
    """

    def __init__(self, inputs: int, units: int, bidirectional: bool) -> None:
        super().__init__(inputs, units, batch_first=True, bidirectional=bidirectional)

    def forward(self, x: Tensor) -> Tensor:  # type: ignore[override]
        with full_precision(x.device):
            x = x.to(torch.promote_types(x.dtype, torch.float32))
            return in_slices(lambda part: nn.LSTM.forward(self, part)[0], x, dim=0)


class LastStateLSTM(LSTM):
    """Maps `[batch, steps, inputs]` to its last state, `[batch, units]`."""

    def __init__(self, inputs: int, units: int) -> None:
        super().__init__(inputs, units, bidirectional=False)

    def forward(self, x: Tensor) -> Tensor:  # type: ignore[override]
        return super().forward(x)[:, -1]


class SpanLSTM(LSTM):
    """Maps `[batch, frames, inputs]` to `[batch, frames, width]`.

    An LSTM trained on short excerpts drifts, on a whole recording, into states that it has never been in; on MAPS
    that costs 0.09 in frame accuracy. So outside training it runs on overlapping spans of about `span_frames`, the
    length of those excerpts, and keeps the middle half of each.
    """

    def __init__(self, inputs: int, units: int, span_frames: int, bidirectional: bool = True) -> None:
        super().__init__(inputs, units, bidirectional)
        self.width = 2 * units if bidirectional else units
        self.quarter = max(span_frames // 4, 1)
        self.past_frames = 3 * self.quarter
        self.future_frames = 3 * self.quarter if bidirectional else 0

    def forward(self, x: Tensor) -> Tensor:  # type: ignore[override]
        if self.training:
            return super().forward(x)
        batch = x.shape[0]
        frames = x.shape[1]
        quarter = self.quarter
        spans = (frames + 2 * quarter - 1) // (2 * quarter)
        padded = F.pad(x, (0, 0, quarter, 3 * quarter))[:, : (spans + 1) * 2 * quarter]
        halves = padded.reshape(batch, -1, 2 * quarter, self.input_size)
        overlapping = torch.cat([halves[:, :-1], halves[:, 1:]], dim=2)
        states = super().forward(overlapping.flatten(0, 1))
        return states[:, quarter : 3 * quarter].reshape(batch, -1, self.width)[:, :frames]
