"""The short-time Fourier transform as two matrix products, which ONNX Runtime runs much faster than its own."""

from collections.abc import Sequence

import numpy as np
import torch
from torch import Tensor
from torch.nn import functional as F

from amt.errors import AmtError
from amt.frontends.base import Frontend

_ROWS = 32


class MatrixFFT(Frontend):
    """Bins from 0 Hz under Hann windows, a channel each, by one step of Cooley and Tukey's algorithm.

    Shorter windows are padded to the longest. A frame is laid out in rows. The first product transforms its columns,
    and the second, which includes the twiddle factors, its rows.
    """

    windows: Tensor
    down_columns: Tensor
    along_rows: Tensor

    def __init__(
        self, sample_rate: int = 16000, hop_samples: int = 256, windows_samples: Sequence[int] = (1024, 448)
    ) -> None:
        size = max(windows_samples, default=0)
        half = size // 2
        super().__init__(
            sample_rate, hop_samples, np.arange(half) * sample_rate / max(size, 1), half, len(windows_samples)
        )
        if not size or size % hop_samples or half % _ROWS or any(one < 2 or one % 2 for one in windows_samples):
            raise AmtError(
                f"frontend.windows_samples must be even, and the longest a multiple of {2 * _ROWS} and of the hop, "
                f"not {list(windows_samples)}"
            )
        self.columns = size // _ROWS
        self.hops = size // hop_samples
        first = np.exp(-2j * np.pi * np.outer(np.arange(_ROWS), np.arange(_ROWS)) / _ROWS)
        bins = np.arange(half).reshape(-1, _ROWS).T
        second = np.exp(-2j * np.pi * np.arange(self.columns)[:, None] * bins[:, None] / size)
        constants = {
            "windows": np.stack(
                [np.pad(np.hanning(one + 1)[:-1] * 2 / one, half - one // 2) for one in windows_samples]
            ),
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
        columns = self.down_columns @ (frames.unsqueeze(2) * self.windows).reshape(-1, _ROWS, self.columns)
        rows = columns.reshape(-1, _ROWS, 2 * self.columns).transpose(0, 1) @ self.along_rows
        return rows.reshape(_ROWS, -1).T.reshape(batch, -1, self.channels, 2, self.reach_samples)
