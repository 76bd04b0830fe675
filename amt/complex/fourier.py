"""A complex convolution as a product of spectra, for wide layers on short inputs.

Each frequency needs one complex product in place of one for each tap, and Gauss's trick makes that from three real
products in place of four. The transforms are small matrices, so the whole is four matrix products.
"""

from functools import lru_cache

import numpy as np
import torch
from torch import Tensor

_LEAST_BATCH = 100  # over which to spread the transform of the weights


def pays(batch: int, length: int, outputs: int, inputs: int, kernel: int) -> bool:
    """Whether it takes clearly fewer multiplications than the direct sum, given its extra passes over memory."""
    spectral = 3 * (length + kernel // 2) * (inputs * outputs + 2 * length * (inputs + outputs))
    return batch >= _LEAST_BATCH and spectral < 0.8 * 4 * length * kernel * inputs * outputs


def convolve(x: Tensor, weight: Tensor) -> Tensor:
    """`[batch, length, 2 * inputs]` under `[2, outputs, inputs, kernel]`, at stride 1 and to the same length."""
    (batch, length, _), (_, outputs, inputs, kernel) = x.shape, weight.shape
    of_signal, of_taps, back = (torch.from_numpy(matrix).to(x) for matrix in _transforms(length, kernel))
    signal = of_signal.expand(batch, -1, -1) @ x.reshape(batch, 2 * length, inputs)
    taps = (of_taps @ weight.permute(3, 0, 2, 1).reshape(2 * kernel, -1)).view(-1, inputs, outputs)
    products = (signal.transpose(0, 1) @ taps).transpose(0, 1)
    return (back.expand(batch, -1, -1) @ products).view(batch, length, 2 * outputs)


@lru_cache(maxsize=32)
def _transforms(length: int, kernel: int) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """From pairs (a, b) along the signal, and along the taps, to each frequency's (a, b, a + b); and back."""
    size = length + kernel // 2  # the zeros that this adds pad both ends, as the convolution is circular

    def waves(positions: np.ndarray) -> np.ndarray:
        return np.exp(-2j * np.pi * np.outer(np.arange(size), positions) / size)

    def forward(positions: np.ndarray) -> np.ndarray:
        z = np.kron(waves(positions), [1, 1j])
        return np.stack([z.real, z.imag, z.real + z.imag], axis=1).reshape(3 * size, -1)

    # (a + ib)(c + id) = (1 - i) ac - (1 + i) bd + i (a + b)(c + d)
    z = np.kron(waves(np.arange(length)).conj().T / size, [1 - 1j, -1 - 1j, 1j])
    back = np.stack([z.real, z.imag], axis=1).reshape(2 * length, -1)
    return forward(np.arange(length)), forward((kernel - 1) // 2 - np.arange(kernel)), back
