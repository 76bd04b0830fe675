"""Complex batch norm: whitening by each channel's 2x2 covariance (thesis equations 38 to 40).

Whitening and the learned scale are one 2x2 map a channel, and the backward pass is in closed form, so the
activations are read a few times and not once for each term. Small matrices are `[channels, 2, 2]`.
"""

import math
from typing import Any, NamedTuple

import torch
from torch import Tensor, distributed, nn

from amt.precision import full_precision

_FEW_CHANNELS = 32


def _has_few(channels: int) -> bool:
    """Whether one matrix product over all channels beats elementwise work on short rows. A compiler fuses that."""
    return channels <= _FEW_CHANNELS and not torch.compiler.is_compiling()


def _times(*maps: Tensor) -> Tensor:
    """The product of small matrices, elementwise, so that the compiler makes one kernel of a whole formula."""
    product = maps[0]
    for other in maps[1:]:
        product = torch.addcmul(product[:, :, :1] * other[:, :1], product[:, :, 1:], other[:, 1:])
    return product


def _symmetric(entries: Tensor) -> Tensor:
    """`[3, channels]` of rr, ri and ii as matrices."""
    rr, ri, ii = entries.unbind()
    return torch.stack([rr, ri, ri, ii], dim=1).view(-1, 2, 2)


def _entries(matrices: Tensor) -> Tensor:
    return torch.stack([matrices[:, 0, 0], matrices[:, 0, 1], matrices[:, 1, 1]])


class _Root(NamedTuple):
    """Of a covariance's square root."""

    inverse: Tensor
    determinant: Tensor
    trace: Tensor


def _square_root(covariance: Tensor, eps: float) -> _Root:
    """Of V + eps I, in closed form."""
    rr, ri, ii = covariance.unbind()
    # Rounding can push the determinant below zero when the two parts move together.
    determinant = ((rr * ii - ri * ri).clamp(min=0) + eps * (rr + ii + eps)).sqrt()
    trace = (rr + ii + 2 * (eps + determinant)).sqrt()
    adjugate = torch.stack([ii + eps + determinant, -ri, rr + eps + determinant])
    return _Root(_symmetric(adjugate / (determinant * trace)), determinant, trace)


def _full_matrix(maps: Tensor) -> Tensor:
    """The `[2C, 2C]` matrix M for which x @ M applies each channel's map."""
    eye = torch.eye(len(maps), dtype=maps.dtype, device=maps.device)
    return (maps.permute(2, 0, 1).unsqueeze(-1) * eye.unsqueeze(1)).reshape(2 * len(maps), -1)


def _add_mapped(total: Tensor, x: Tensor, maps: Tensor) -> Tensor:
    """Add each channel's map of `[rows, 2C]` to a single row, or in place to a total of the same shape."""
    in_place = total.ndim == 2
    if _has_few(len(maps)):
        matrix = _full_matrix(maps)
        return total.addmm_(x, matrix) if in_place else torch.addmm(total, x, matrix)
    real, imag = x.unflatten(1, (2, -1)).split(1, dim=1)
    of_real, of_imag = maps.permute(2, 1, 0).contiguous().unbind()
    total = total.unflatten(-1, (2, -1))
    total = total.addcmul_(real, of_real) if in_place else torch.addcmul(total, real, of_real)
    return total.addcmul_(imag, of_imag).flatten(1)


def _outer_products(a: Tensor, b: Tensor) -> Tensor:
    """Each channel's sum of outer products a b^T, from two `[rows, 2C]`."""
    channels = a.shape[1] // 2
    if _has_few(channels):
        return (a.T @ b).view(2, channels, 2, channels).diagonal(dim1=1, dim2=3).permute(2, 0, 1)
    sums = [(a.unflatten(1, (2, -1)) * part[:, None]).sum(0) for part in b.chunk(2, dim=1)]
    return torch.stack(sums, dim=2).transpose(0, 1)


def _mean_over_ranks(local: Tensor, synchronise: bool) -> Tensor:
    """The mean over processes, which all hold batches of one size."""
    if not (synchronise and distributed.is_initialized()):
        return local
    total = local.contiguous().clone()
    distributed.all_reduce(total)
    return total / distributed.get_world_size()


class _Whiten(torch.autograd.Function):
    """The layer in training, on `[rows, 2C]`. It gives the batch's mean and covariance too."""

    @staticmethod
    def forward(ctx: Any, x: Tensor, gamma: Tensor, beta: Tensor, eps: float, sync: bool) -> tuple[Tensor, ...]:
        mean = _mean_over_ranks(x.mean(0), sync)
        centred = x - mean
        covariance = _entries(_mean_over_ranks(_outer_products(centred, centred) / len(x), sync))
        root = _square_root(covariance, eps)
        ctx.save_for_backward(centred, gamma, root.inverse, root.determinant, root.trace)
        ctx.sync = sync
        ctx.mark_non_differentiable(mean, covariance)
        return _add_mapped(beta, centred, _times(gamma, root.inverse)), mean, covariance

    @staticmethod
    def backward(ctx: Any, grad: Tensor, *_: Tensor) -> tuple[Tensor | None, ...]:
        centred, gamma, whiten, determinant, trace = ctx.saved_tensors
        rows = len(grad)
        with full_precision(grad.device):
            grad_beta = grad.sum(0)
            grad_map = _outer_products(grad, centred)
            grad_gamma = _times(grad_map, whiten)

            # With S the root of V, dV solves S dV + dV S = dS, which has a closed form in two dimensions.
            grad_root = -_times(whiten, gamma.mT, _mean_over_ranks(grad_map, ctx.sync), whiten)
            symmetric = grad_root + grad_root.mT
            whitened = determinant[:, None, None] * _times(whiten, symmetric, whiten)
            grad_covariance = (symmetric + whitened) / (2 * trace[:, None, None])

            # An input reaches the output directly, through the mean and through the covariance.
            back = _times(gamma, whiten).mT
            grad_sums = _mean_over_ranks(grad_beta, ctx.sync).view(2, -1, 1).transpose(0, 1)
            through_mean = -_times(back, grad_sums)[..., 0].T.flatten() / rows
            grad_x = _add_mapped(through_mean, grad, back)
            grad_x = _add_mapped(grad_x, centred, grad_covariance / rows)
        return grad_x, grad_gamma, grad_beta, None, None


class ComplexBatchNorm(nn.Module):
    """Whitens each channel of `[..., 2 * channels]` over all other axes, in float32 or better.

    With `synchronise` set, the statistics are those of all processes' batches together.
    """

    running_mean: Tensor
    running_covariance: Tensor

    def __init__(self, channels: int, eps: float = 1e-4, momentum: float = 0.1) -> None:
        super().__init__()
        self.eps = eps
        self.momentum = momentum
        self.synchronise = False
        identity = torch.tensor([[1.0], [0.0], [1.0]]).repeat(1, channels)
        self.gamma = nn.Parameter(identity / math.sqrt(2))
        self.beta = nn.Parameter(torch.zeros(2 * channels))
        self.register_buffer("running_mean", torch.zeros(2 * channels))
        self.register_buffer("running_covariance", identity)

    def affine(self) -> tuple[Tensor, Tensor]:
        """The matrix and shift that the layer applies outside training, as x @ matrix + shift."""
        whiten = _square_root(self.running_covariance, self.eps).inverse
        matrix = _full_matrix(_symmetric(self.gamma) @ whiten)
        return matrix, self.beta - self.running_mean @ matrix

    def forward(self, x: Tensor) -> Tensor:
        with full_precision(x.device):
            rows = x.reshape(-1, x.shape[-1]).to(self.beta.dtype)
            if self.training:
                y, mean, covariance = _Whiten.apply(rows, _symmetric(self.gamma), self.beta, self.eps, self.synchronise)
                self.running_mean.lerp_(mean.detach(), self.momentum)
                self.running_covariance.lerp_(covariance.detach(), self.momentum)
            else:
                matrix, shift = self.affine()
                y = torch.addmm(shift, rows, matrix)
        return y.view(x.shape).to(x.dtype)
