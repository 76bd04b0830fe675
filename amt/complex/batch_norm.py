"""Complex batch norm: whitening by each channel's 2x2 covariance (thesis equations 38 to 40).

Whitening and the learned scale are one 2x2 map a channel, and the backward pass is in closed form, so the
activations are read a few times and not once for each term. Small matrices are `[channels, 2, 2]`.
"""

import math
from typing import Any

import torch
from torch import Tensor, distributed, nn
from torch.nn import functional as F

from amt.eager import eager_on_cpu
from amt.precision import full_precision

# Up to this many channels, one matrix product over all of them beats elementwise work on short rows.
_NARROW = 32
_BLOCK_ROWS = 320  # of products that stay in a CPU's cache while they are added up


def _narrow(channels: int) -> bool:
    return channels <= _NARROW and not torch.compiler.is_compiling()  # the compiler fuses elementwise work


def _times(*maps: Tensor) -> Tensor:
    """The product of small matrices, elementwise, so that the compiler makes one kernel of a whole formula."""
    product = maps[0]
    for other in maps[1:]:
        product = torch.addcmul(product[:, :, :1] * other[:, :1], product[:, :, 1:], other[:, 1:])
    return product


def _symmetric(entries: Tensor) -> Tensor:
    """`[3, channels]` of rr, ri and ii as matrices."""
    rr, ri, ii = entries[0], entries[1], entries[2]
    return torch.stack([rr, ri, ri, ii], dim=1).view(-1, 2, 2)


def _entries(matrices: Tensor) -> Tensor:
    return torch.stack([matrices[:, 0, 0], matrices[:, 0, 1], matrices[:, 1, 1]])


def _inverse_root(covariance: Tensor, eps: float) -> tuple[Tensor, Tensor, Tensor]:
    """(V + eps I)^(-1/2), and the determinant and trace of the square root."""
    rr, ri, ii = covariance[0], covariance[1], covariance[2]
    # Rounding can push the determinant below zero when the two parts move together.
    det = ((rr * ii - ri * ri).clamp(min=0) + eps * (rr + ii + eps)).sqrt()
    trace = (rr + ii + 2 * (eps + det)).sqrt()
    return _symmetric(torch.stack([ii + eps + det, -ri, rr + eps + det]) / (det * trace)), det, trace


def _spread(maps: Tensor) -> Tensor:
    """The `[2C, 2C]` matrix M for which x @ M applies each channel's map."""
    eye = torch.eye(len(maps), dtype=maps.dtype, device=maps.device)
    return (maps.permute(2, 0, 1).unsqueeze(-1) * eye.unsqueeze(1)).reshape(2 * len(maps), -1)


def _add_mapped(total: Tensor, x: Tensor, maps: Tensor) -> Tensor:
    """Add each channel's map of `[rows, 2C]` to a single row, or in place to a total of the same shape."""
    fresh = total.ndim == 1
    if _narrow(len(maps)):
        return torch.addmm(total, x, _spread(maps)) if fresh else total.addmm_(x, _spread(maps))
    parts, columns, total = x.unflatten(1, (2, -1)), maps.permute(2, 1, 0).contiguous(), total.unflatten(-1, (2, -1))
    total = torch.addcmul(total, parts[:, :1], columns[0]) if fresh else total.addcmul_(parts[:, :1], columns[0])
    return total.addcmul_(parts[:, 1:], columns[1]).flatten(1)


def _products(a: Tensor, b: Tensor) -> Tensor:
    """Each channel's sum of outer products a b^T, from two `[rows, 2C]`."""
    channels = a.shape[1] // 2
    if _narrow(channels):
        return (a.T @ b).view(2, channels, 2, channels).diagonal(dim1=1, dim2=3).permute(2, 0, 1)
    if eager_on_cpu(a):
        total = a.new_zeros(_BLOCK_ROWS, 2, 2, channels)
        for left, right in zip(a.split(_BLOCK_ROWS), b.split(_BLOCK_ROWS), strict=True):
            total[: len(left)].addcmul_(left.unflatten(1, (2, 1, -1)), right.unflatten(1, (1, 2, -1)))
        return total.sum(0).permute(2, 0, 1)
    sums = [(a.unflatten(1, (2, -1)) * part[:, None]).sum(0) for part in b.chunk(2, dim=1)]
    return torch.stack(sums, dim=2).transpose(0, 1)


def _over_ranks(local: Tensor, synchronise: bool) -> Tensor:
    """The mean over processes, which all hold batches of one size."""
    if not (synchronise and distributed.is_initialized()):
        return local
    total = local.contiguous().clone()
    distributed.all_reduce(total)
    return total / distributed.get_world_size()


class _Whiten(torch.autograd.Function):
    @staticmethod
    def forward(ctx: Any, x: Tensor, gamma: Tensor, beta: Tensor, eps: float, sync: bool) -> tuple[Tensor, ...]:
        mean = _over_ranks(x.mean(0), sync)
        centred = x - mean
        covariance = _entries(_over_ranks(_products(centred, centred) / len(x), sync))
        whiten, det, trace = _inverse_root(covariance, eps)
        ctx.save_for_backward(centred, gamma, whiten, det, trace)
        ctx.sync = sync
        ctx.mark_non_differentiable(mean, covariance)
        return _add_mapped(beta, centred, _times(gamma, whiten)), mean, covariance

    @staticmethod
    def backward(ctx: Any, grad: Tensor, *_: Tensor) -> tuple[Tensor | None, ...]:
        centred, gamma, whiten, det, trace = ctx.saved_tensors
        with full_precision(grad.device):
            grad_beta, grad_map = grad.sum(0), _products(grad, centred)
            grad_root = -_times(whiten, gamma.mT, _over_ranks(grad_map, ctx.sync), whiten)
            # With S the root of V, dV solves S dV + dV S = dS, which has a closed form in two dimensions.
            both = grad_root + grad_root.mT
            grad_covariance = (both + det[:, None, None] * _times(whiten, both, whiten)) / (2 * trace[:, None, None])
            back = _times(gamma, whiten).mT
            shift = _times(back, _over_ranks(grad_beta, ctx.sync).view(2, -1, 1).transpose(0, 1))[..., 0].T.flatten()
            grad_x = _add_mapped(_add_mapped(-shift / len(grad), grad, back), centred, grad_covariance / len(grad))
            return grad_x, _times(grad_map, whiten), grad_beta, None, None


class ComplexBatchNorm(nn.Module):
    """Whitens each channel of `[..., 2 * channels]` over all other axes, in float32 or better.

    With `synchronise` set, the statistics are those of all processes' batches together.
    """

    running_mean: Tensor
    running_covariance: Tensor

    def __init__(self, channels: int, eps: float = 1e-4, momentum: float = 0.1) -> None:
        super().__init__()
        self.eps, self.momentum, self.synchronise = eps, momentum, False
        identity = torch.tensor([[1.0], [0.0], [1.0]]).repeat(1, channels)
        self.gamma = nn.Parameter(identity / math.sqrt(2))
        self.beta = nn.Parameter(torch.zeros(2 * channels))
        self.register_buffer("running_mean", torch.zeros(2 * channels))
        self.register_buffer("running_covariance", identity)

    def affine(self) -> tuple[Tensor, Tensor]:
        """The matrix and shift that the layer applies outside training, as x @ matrix + shift."""
        return self._affine(self.running_mean, self.running_covariance)

    def forward(self, x: Tensor) -> Tensor:
        with full_precision(x.device):
            rows = x.reshape(-1, x.shape[-1]).to(self.beta.dtype)
            if self.training:
                y, mean, covariance = _Whiten.apply(rows, _symmetric(self.gamma), self.beta, self.eps, self.synchronise)
                self._track(mean, covariance)
            else:
                matrix, shift = self.affine()
                y = torch.addmm(shift, rows, matrix)
        return y.view(x.shape).to(x.dtype)

    def of_product(self, rows: Tensor, matrix: Tensor) -> Tensor:
        """In training, the output for `rows @ matrix`. Rows are `[batch, length, n]`, constant, and end in a 1.

        The product's statistics follow from those of the rows, so the layer's map goes into the matrix.
        """
        moments = _over_ranks((rows.mT @ rows).mean(0, dtype=torch.double) / rows.shape[1], self.synchronise)
        spread = (moments - moments[-1].outer(moments[-1])).to(matrix.dtype)
        mean, covariance = moments[-1].to(matrix.dtype) @ matrix, _entries(_products(matrix, spread @ matrix))
        self._track(mean, covariance)
        scale, shift = self._affine(mean, covariance)
        folded = matrix @ scale + F.pad(shift[None], (0, 0, len(matrix) - 1, 0))
        return torch.bmm(rows, folded.expand(len(rows), -1, -1))

    def _affine(self, mean: Tensor, covariance: Tensor) -> tuple[Tensor, Tensor]:
        matrix = _spread(_symmetric(self.gamma) @ _inverse_root(covariance, self.eps)[0])
        return matrix, self.beta - mean @ matrix

    def _track(self, mean: Tensor, covariance: Tensor) -> None:
        self.running_mean.lerp_(mean.detach(), self.momentum)
        self.running_covariance.lerp_(covariance.detach(), self.momentum)
