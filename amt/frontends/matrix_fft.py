"""The short-time Fourier transform as two matrix products, which ONNX Runtime runs much faster than its own."""

import numpy as np
import torch
from torch import Tensor
from torch.nn import functional as F

from amt.errors import AmtError
from amt.frontends.base import Frontend

_ROWS = 32


class MatrixFFT(Frontend):
    """Bins 0 to `window_samples / 2 - 1` under a Hann window, by one step of Cooley and Tukey's algorithm.

    A frame is laid out in rows. The first product transforms its columns, and the second, which includes the twiddle
    factors, its rows.
    """

    window: Tensor
    down_columns: Tensor
    along_rows: Tensor

    def __init__(self, sample_rate: int = 16000, hop_samples: int = 256, window_samples: int = 1024) -> None:
        half = window_samples // 2
        super().__init__(sample_rate, hop_samples, np.arange(half) * sample_rate / window_samples, half)
        if window_samples < 1 or window_samples % hop_samples or half % _ROWS:
            raise AmtError(
                f"frontend.window_samples must be a multiple of {2 * _ROWS} and of the hop, not {window_samples}"
            )
        self.columns = window_samples // _ROWS
        self.hops = window_samples // hop_samples
        first = np.exp(-2j * np.pi * np.outer(np.arange(_ROWS), np.arange(_ROWS)) / _ROWS)
        bins = np.arange(half).reshape(-1, _ROWS).T
        second = np.exp(-2j * np.pi * np.arange(self.columns)[:, None] * bins[:, None] / window_samples)
        constants = {
            "window": np.hanning(window_samples + 1)[:-1] / half,
            "down_columns": np.stack([first.real, first.imag], axis=1).reshape(2 * _ROWS, _ROWS),
            "along_rows": np.block([[second.real, second.imag], [-second.imag, second.real]]),
        }
        for name, values in constants.items():
            self.register_buffer(name, torch.tensor(values, dtype=torch.float32), persistent=False)

    def forward(self, samples: Tensor) -> Tensor:
        batch = samples.shape[0]
        padded = F.pad(samples, (self.reach_samples, self.reach_samples))
        whole = padded.shape[1] // self.hop_samples
        hops = padded[:, : whole * self.hop_samples].reshape(batch, -1, self.hop_samples)
        frames = torch.cat([hops[:, index : index + 1 - self.hops or None] for index in range(self.hops)], dim=2)
        columns = self.down_columns @ (frames * self.window).reshape(-1, _ROWS, self.columns)
        rows = columns.reshape(-1, _ROWS, 2 * self.columns).transpose(0, 1) @ self.along_rows
        return rows.reshape(_ROWS, -1).T.reshape(batch, -1, 1, 2, self.reach_samples)
