"""nnAudio's own CQT layer, whose kernels can be trained."""

import torch
from nnAudio.features import CQT1992v2
from torch import Tensor

from amt.frontends.base import Frontend
from amt.frontends.cqt import constant_q


class NnAudioCQT(Frontend):
    """The same transform as `CQT` at full Q, with dense kernels: 264 MB of them at the thesis's settings."""

    def __init__(
        self,
        sample_rate: int = 11025,
        hop_samples: int = 128,
        lowest_hz: float = 27.5,
        bins: int = 504,
        bins_per_octave: int = 72,
        filter_scale: float = 1.0,
        trainable: bool = False,
    ) -> None:
        frequencies_hz = constant_q(lowest_hz, bins, bins_per_octave, sample_rate)
        layer = CQT1992v2(
            sr=sample_rate,
            hop_length=hop_samples,
            fmin=lowest_hz,
            n_bins=bins,
            bins_per_octave=bins_per_octave,
            filter_scale=filter_scale,
            pad_mode="constant",  # its default, reflection, fails on short input
            trainable=trainable,
            output_format="Complex",
            verbose=False,
        )
        super().__init__(sample_rate, hop_samples, frequencies_hz, layer.kernel_width // 2)
        for name, buffer in list(layer.named_buffers()):  # fixed kernels are rebuilt, not stored
            layer.register_buffer(name, buffer, persistent=False)
        self.layer: torch.nn.Module = layer

    def forward(self, samples: Tensor) -> Tensor:
        return self.layer(samples, normalization_type="convolutional").permute(0, 2, 3, 1).unsqueeze(2)
