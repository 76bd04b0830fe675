"""Complex convolution, linear map, activation and pooling, each as one real operation."""

import math

import torch
from torch import Tensor, nn
from torch.nn import functional as F


@torch.no_grad()
def complex_init_(weight: Tensor, criterion: str = "he") -> Tensor:
    """Fill `[2, out, in, ...]` with Rayleigh magnitudes and uniform phases, at He's or Glorot's variance."""
    fan_in = weight[0, 0].numel()
    fan_out = weight[0, :, 0].numel()
    variance = 2 / {"he": fan_in, "glorot": fan_in + fan_out}[criterion]
    magnitude = (variance * torch.empty_like(weight[0]).exponential_()).sqrt()
    phase = torch.empty_like(weight[0]).uniform_(-math.pi, math.pi)
    return weight.copy_(magnitude * torch.stack([phase.cos(), phase.sin()]))


def _real_matrix(weight: Tensor) -> Tensor:
    """The real matrix [[A, -B], [B, A]] of the complex weight A + iB (thesis equation 34)."""
    real = weight[0]
    imag = weight[1]
    return torch.cat([torch.cat([real, -imag], dim=1), torch.cat([imag, real], dim=1)])


def _as_image(x: Tensor) -> Tensor:
    """A view of `[batch, length, channels]` that 2-D kernels see as channels-last, so that nothing is copied."""
    return x.unsqueeze(1).permute(0, 3, 1, 2)


def _from_image(x: Tensor) -> Tensor:
    return x.permute(0, 2, 3, 1).squeeze(1)


def convolve(x: Tensor, weight: Tensor, bias: Tensor, stride: int) -> Tensor:
    """A real `[outputs, inputs, kernel]` along `[batch, length, inputs]`, to `ceil(length / stride)` positions."""
    kernel = int(weight.shape[2])
    x = x if kernel % 2 else F.pad(x, (0, 0, 0, 1))
    return _from_image(F.conv2d(_as_image(x), weight.unsqueeze(2), bias, (1, stride), (0, (kernel - 1) // 2)))


class ComplexLinear(nn.Module):
    """`[..., 2 * in_features]` to `[..., 2 * out_features]`."""

    def __init__(self, in_features: int, out_features: int, init: str = "he") -> None:
        super().__init__()
        self.weight = nn.Parameter(complex_init_(torch.empty(2, out_features, in_features), init))
        self.bias = nn.Parameter(torch.zeros(2 * out_features))

    def forward(self, x: Tensor) -> Tensor:
        return F.linear(x, _real_matrix(self.weight), self.bias)


class ComplexConv1d(nn.Module):
    """`[batch, length, 2 * in_channels]` to `[batch, ceil(length / stride), 2 * out_channels]`."""

    def __init__(self, in_channels: int, out_channels: int, kernel: int, stride: int = 1, init: str = "he") -> None:
        super().__init__()
        self.kernel = kernel
        self.stride = stride
        self.weight = nn.Parameter(complex_init_(torch.empty(2, out_channels, in_channels, kernel), init))
        self.bias = nn.Parameter(torch.zeros(2 * out_channels))

    def real_weight(self) -> Tensor:
        return _real_matrix(self.weight)

    def forward(self, x: Tensor) -> Tensor:
        return convolve(x, self.real_weight(), self.bias, self.stride)


class CReLU(nn.ReLU):
    """ReLU on the real and the imaginary part separately (thesis equation 35)."""


class ComplexAvgPool1d(nn.Module):
    """Means of `size` neighbours along the length of `[batch, length, 2 * channels]`."""

    def __init__(self, size: int = 2) -> None:
        super().__init__()
        self.size = size

    def forward(self, x: Tensor) -> Tensor:
        return _from_image(F.avg_pool2d(_as_image(x), (1, self.size)))
