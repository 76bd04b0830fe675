"""Complex convolution, linear map, activation and pooling, each as one real operation."""

import math
from typing import Any

import torch
from torch import Tensor, nn
from torch.nn import functional as F

from amt.complex import fourier
from amt.eager import eager_on_cpu


@torch.no_grad()
def complex_init_(weight: Tensor, criterion: str = "he") -> Tensor:
    """Fill `[2, out, in, ...]` with Rayleigh magnitudes and uniform phases, at He's or Glorot's variance."""
    fan_in, fan_out = weight[0, 0].numel(), weight[0, :, 0].numel()
    variance = 2 / {"he": fan_in, "glorot": fan_in + fan_out}[criterion]
    magnitude = (variance * torch.empty_like(weight[0]).exponential_()).sqrt()
    phase = torch.empty_like(weight[0]).uniform_(-math.pi, math.pi)
    return weight.copy_(magnitude * torch.stack([phase.cos(), phase.sin()]))


def _block(weight: Tensor) -> Tensor:
    """The real matrix [[A, -B], [B, A]] of the complex weight A + iB (thesis equation 34)."""
    real, imag = weight[0], weight[1]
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


def _windows(x: Tensor, kernel: int, stride: int) -> Tensor:
    """What each position of that convolution reads, as `[batch, positions, kernel * inputs]`."""
    padded = F.pad(x, (0, 0, (kernel - 1) // 2, kernel // 2))
    return padded.flatten(1).unfold(1, kernel * x.shape[2], stride * x.shape[2])


class _Convolve(torch.autograd.Function):
    """`convolve` with an odd kernel, whose gradient is one matrix product, in half the time of the CPU's own."""

    @staticmethod
    def forward(ctx: Any, x: Tensor, weight: Tensor, bias: Tensor, stride: int) -> Tensor:
        ctx.save_for_backward(x, weight)
        ctx.stride = stride
        return convolve(x, weight, bias, stride).detach()  # not a view, so that callers may change it in place

    @staticmethod
    def backward(ctx: Any, grad: Tensor) -> tuple[Tensor | None, ...]:
        x, weight = ctx.saved_tensors
        (outputs, inputs, kernel), grad_x = weight.shape, None
        padding, rows = (kernel - 1) // 2, grad.flatten(0, 1)
        if ctx.needs_input_grad[0]:
            settings = (None, (1, ctx.stride), (0, padding), (1, 1), False, (0, 0), 1, (True, False, False))
            image = torch.ops.aten.convolution_backward(_as_image(grad), _as_image(x), weight.unsqueeze(2), *settings)
            grad_x = _from_image(image[0])
        grad_weight = _windows(x, kernel, ctx.stride).flatten(0, 1).T @ rows
        return grad_x, grad_weight.view(kernel, inputs, outputs).permute(2, 1, 0), rows.sum(0), None


class ComplexLinear(nn.Module):
    """`[..., 2 * in_features]` to `[..., 2 * out_features]`."""

    def __init__(self, in_features: int, out_features: int, init: str = "he") -> None:
        super().__init__()
        self.weight = nn.Parameter(complex_init_(torch.empty(2, out_features, in_features), init))
        self.bias = nn.Parameter(torch.zeros(2 * out_features))

    def forward(self, x: Tensor) -> Tensor:
        return F.linear(x, _block(self.weight), self.bias)


class ComplexConv1d(nn.Module):
    """`[batch, length, 2 * in_channels]` to `[batch, ceil(length / stride), 2 * out_channels]`."""

    def __init__(self, in_channels: int, out_channels: int, kernel: int, stride: int = 1, init: str = "he") -> None:
        super().__init__()
        self.kernel, self.stride = kernel, stride
        self.weight = nn.Parameter(complex_init_(torch.empty(2, out_channels, in_channels, kernel), init))
        self.bias = nn.Parameter(torch.zeros(2 * out_channels))

    def real_weight(self) -> Tensor:
        return _block(self.weight)

    def forward(self, x: Tensor) -> Tensor:
        if eager_on_cpu(x):
            if self.stride == 1 and fourier.pays(len(x), x.shape[1], *self.weight.shape[1:]):
                return fourier.convolve(x, self.weight) + self.bias
            if self.kernel % 2:
                return _Convolve.apply(x, self.real_weight(), self.bias, self.stride)
        return convolve(x, self.real_weight(), self.bias, self.stride)

    def as_product(self, x: Tensor) -> tuple[Tensor, Tensor]:
        """Rows that end in a 1, and a matrix, whose product is the layer's output."""
        windows, weight = _windows(x, self.kernel, self.stride), self.real_weight().permute(2, 1, 0).flatten(0, 1)
        ones = 8 - len(weight) % 8  # rows that fill whole vector registers multiply up to three times as fast
        matrix = torch.cat([F.pad(weight, (0, 0, 0, ones - 1)), self.bias[None]])
        return F.pad(windows, (0, ones), value=1.0), matrix


class CReLU(nn.ReLU):
    """ReLU on the real and the imaginary part separately (thesis equation 35)."""


class ComplexAvgPool1d(nn.Module):
    """Means of `size` neighbours along the length of `[batch, length, 2 * channels]`."""

    def __init__(self, size: int = 2) -> None:
        super().__init__()
        self.size = size

    def forward(self, x: Tensor) -> Tensor:
        return _from_image(F.avg_pool2d(_as_image(x), (1, self.size)))
