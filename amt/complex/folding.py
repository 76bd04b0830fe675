"""Folding complex batch norms into the convolutions before them, for inference."""

import torch
from torch import Tensor, nn

from amt.complex.batch_norm import ComplexBatchNorm
from amt.complex.layers import ComplexConv1d, convolve


class _Folded(nn.Module):
    """Whitening is not complex-linear, so the result holds a free real weight."""

    def __init__(self, convolution: ComplexConv1d, norm: ComplexBatchNorm) -> None:
        super().__init__()
        self.stride, (matrix, shift) = convolution.stride, norm.affine()
        self.weight = nn.Parameter(torch.einsum("oik,op->pik", convolution.real_weight(), matrix))
        self.bias = nn.Parameter(convolution.bias @ matrix + shift)

    def forward(self, x: Tensor) -> Tensor:
        return convolve(x, self.weight, self.bias, self.stride)


@torch.no_grad()
def fold_batch_norms(model: nn.Module) -> None:
    for layers in [module for module in model.modules() if isinstance(module, nn.Sequential)]:
        for index in range(len(layers) - 1):
            convolution, norm = layers[index], layers[index + 1]
            if isinstance(convolution, ComplexConv1d) and isinstance(norm, ComplexBatchNorm):
                layers[index], layers[index + 1] = _Folded(convolution, norm), nn.Identity()
