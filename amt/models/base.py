"""What every network declares, and the model that it forms with a frontend."""

import inspect
import math

from torch import Tensor, nn

from amt.frontends.base import Frontend
from amt.inference.scorer import Signature
from amt.precision import full_precision

SILENT_LOGIT = -5.0


def pitch_outputs(inputs: int, outputs: int) -> nn.Linear:
    """An output layer that starts by saying no, as nearly all of a piano roll does."""
    layer = nn.Linear(inputs, outputs)
    nn.init.constant_(layer.bias, SILENT_LOGIT)
    return layer


class Network(nn.Module):
    """Maps a frontend's output to logits `[batch, frames, heads, pitches]`.

    It is built with the frontend as its first argument, to read its shape, but does not keep it.
    """

    pitches: range = range(21, 109)
    heads: tuple[str, ...] = ("frame",)
    """`frame`, then optionally `onset`, then optionally `velocity`."""
    stride: int = 1
    """Frontend frames to one output frame."""
    context_frames: tuple[int, int] = (0, 0)
    """How many output frames before and after a frame bear on it."""
    streams: bool = True
    """False where scores depend on how the audio is cut into chunks, as under an LSTM along time."""


class Model(nn.Module):
    """Maps `[batch, samples]` to logits `[batch, frames, heads, pitches]`."""

    def __init__(self, frontend: Frontend, network: Network) -> None:
        super().__init__()
        self.frontend, self.network = frontend, network
        hop_samples = frontend.hop_samples * network.stride
        self.margin_frames = math.ceil(frontend.reach_samples / hop_samples)
        self.signature = Signature(
            sample_rate=frontend.sample_rate,
            hop_samples=hop_samples,
            lowest_pitch=network.pitches.start,
            highest_pitch=network.pitches.stop - 1,
            heads=network.heads,
            past_frames=network.context_frames[0] + self.margin_frames,
            future_frames=network.context_frames[1] + self.margin_frames,
            streams=network.streams,
        )

    def spectrum(self, samples: Tensor, trim_frames: int = 0) -> Tensor:
        """`trim_frames` drops that many frames at each end, whose samples are only context."""
        trim = trim_frames * self.network.stride
        with full_precision(samples.device):
            if trim and "trim_frames" in inspect.signature(self.frontend.forward).parameters:
                return self.frontend(samples, trim_frames=trim)
            spectrum = self.frontend(samples)
        return spectrum[:, trim:-trim] if trim else spectrum

    def forward(self, samples: Tensor, trim_frames: int = 0) -> Tensor:
        return self.network(self.spectrum(samples, trim_frames))
