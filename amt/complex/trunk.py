"""A sequence of complex layers that, on a CPU, runs some neighbours as one, to pass over memory less often."""

from typing import Any

import torch
from torch import Tensor, nn

from amt.complex.batch_norm import ComplexBatchNorm
from amt.complex.layers import ComplexAvgPool1d, ComplexConv1d, CReLU
from amt.eager import eager_on_cpu


class ComplexTrunk(nn.Sequential):
    """Gives the values and gradients of `nn.Sequential`."""

    def forward(self, x: Tensor) -> Tensor:
        if not eager_on_cpu(x):
            return super().forward(x)
        layers = list(self)
        while layers:
            match layers:
                case [ComplexConv1d() as first, ComplexBatchNorm(training=True) as norm, *rest] if _widens(first, x):
                    x = norm.of_product(*first.as_product(x))
                case [CReLU(), ComplexAvgPool1d(size=size), *rest]:
                    x = _RectifiedMeans.apply(x, size)
                case [layer, *rest]:
                    x = layer(x)
            layers = rest
        return x


def _widens(convolution: ComplexConv1d, x: Tensor) -> bool:
    """Whether a constant input's windows are smaller than the output, as they are in a first layer."""
    return not x.requires_grad and convolution.kernel * x.shape[2] < len(convolution.bias)


class _RectifiedMeans(torch.autograd.Function):
    """CReLU, then pooling."""

    @staticmethod
    def forward(ctx: Any, x: Tensor, size: int) -> Tensor:
        ctx.save_for_backward(x)
        ctx.size = size
        first, *others = _groups(x, size).unbind(2)
        means = first.relu()
        for count, other in enumerate(others, start=2):
            means.lerp_(other.relu(), 1 / count)
        return means

    @staticmethod
    def backward(ctx: Any, grad: Tensor) -> tuple[Tensor, None]:
        (x,), size = ctx.saved_tensors, ctx.size
        grad_x = torch.empty_like(x)
        grad_x[:, grad.shape[1] * size :] = 0
        shares = (grad / size).unsqueeze(2)
        torch.ops.aten.threshold_backward(shares, _groups(x, size), 0, grad_input=_groups(grad_x, size))
        return grad_x, None


def _groups(x: Tensor, size: int) -> Tensor:
    """A view as `[batch, groups, size, channels]`, less what is left over."""
    return x.unfold(1, size, size).transpose(2, 3)
