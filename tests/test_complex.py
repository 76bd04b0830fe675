import copy

import numpy as np
import pytest
import torch
from scipy.linalg import sqrtm
from torch.nn import functional as F

from amt.complex import ComplexAvgPool1d, ComplexBatchNorm, ComplexConv1d, ComplexLinear, CReLU, complex_init_
from amt.complex.folding import fold_batch_norms
from amt.models.networks.deepcomplex import LayerShape, complex_trunk


def as_complex(x, dim=-1):
    return torch.complex(*(part.squeeze(0) if dim == 0 else part for part in x.chunk(2, dim)))


def assert_same_values_and_gradients(ours, theirs, inputs):
    torch.testing.assert_close(ours, theirs)
    direction = torch.randn_like(ours)
    gradients = [torch.autograd.grad((y * direction).real.sum(), inputs) for y in (ours, theirs)]
    torch.testing.assert_close(*gradients)


@pytest.mark.parametrize(
    ("kernel", "stride", "length"), [(3, 1, 11), (3, 2, 11), (6, 2, 12), (6, 1, 7), (1, 1, 4), (7, 1, 2)]
)
def test_convolution_equals_torchs_complex_one(kernel, stride, length):
    layer = ComplexConv1d(3, 5, kernel, stride).double()
    torch.nn.init.normal_(layer.bias)
    x = torch.randn(4, length, 6, dtype=torch.double, requires_grad=True)
    padded = F.pad(as_complex(x).mT, ((kernel - 1) // 2, kernel // 2))
    expected = F.conv1d(padded, as_complex(layer.weight, 0), as_complex(layer.bias), stride).mT
    assert_same_values_and_gradients(as_complex(layer(x)), expected, [x, layer.weight, layer.bias])


def test_linear_equals_torchs_complex_one():
    layer = ComplexLinear(4, 3).double()
    torch.nn.init.normal_(layer.bias)
    x = torch.randn(5, 8, dtype=torch.double, requires_grad=True)
    expected = F.linear(as_complex(x), as_complex(layer.weight, 0), as_complex(layer.bias))
    assert_same_values_and_gradients(as_complex(layer(x)), expected, [x, layer.weight, layer.bias])


def test_crelu_and_pooling_follow_their_definitions():
    x = torch.randn(2, 7, 6)
    z = as_complex(x)
    torch.testing.assert_close(as_complex(CReLU()(x)), z.real.relu() + 1j * z.imag.relu())
    torch.testing.assert_close(as_complex(ComplexAvgPool1d(2)(x)), (z[:, 0:6:2] + z[:, 1:6:2]) / 2)


def plain_batch_norm(layer, x):
    """Equations 38 to 40, a channel at a time, with the root from an eigendecomposition."""
    pairs = x.reshape(-1, 2, x.shape[-1] // 2)
    columns = []
    for channel, (rr, ri, ii) in enumerate(layer.gamma.T):
        centred = pairs[:, :, channel] - pairs[:, :, channel].mean(0)
        values, vectors = torch.linalg.eigh(
            centred.T @ centred / len(centred) + layer.eps * torch.eye(2, dtype=x.dtype)
        )
        gamma = torch.stack([rr, ri, ri, ii]).view(2, 2)
        columns.append(centred @ (gamma @ vectors @ torch.diag(values**-0.5) @ vectors.T).T)
    return (torch.stack(columns, 2).flatten(1) + layer.beta).view(x.shape)


@pytest.mark.parametrize("channels", [1, 3, 16, 64])
def test_batch_norm_equals_the_thesis_equations(channels):
    layer = ComplexBatchNorm(channels).double()
    for parameter in layer.parameters():
        torch.nn.init.normal_(parameter)
    mixing = torch.randn(2 * channels, 2 * channels, dtype=torch.double)
    x = (torch.randn(6, 60, 2 * channels, dtype=torch.double) @ mixing + 3).requires_grad_()
    assert_same_values_and_gradients(layer(x), plain_batch_norm(layer, x), [x, layer.gamma, layer.beta])


def test_running_statistics_whiten_outside_training():
    layer = ComplexBatchNorm(1)
    mixing = np.array([[2.0, 1.0], [0.5, -1.0]])
    for _ in range(100):
        layer(torch.randn(4000, 2) @ torch.tensor(mixing).float() + 5)
    expected = np.linalg.inv(sqrtm(mixing.T @ mixing)) / np.sqrt(2)
    np.testing.assert_allclose(layer.eval()(torch.eye(2) + 5).detach(), expected, atol=0.03)


@pytest.mark.parametrize(
    "x", [torch.zeros(8, 2), 1e4 * torch.arange(8.0)[:, None].expand(8, 2)], ids=["silent", "collinear"]
)
def test_batch_norm_stays_finite_on_singular_input(x):
    x = x.clone().requires_grad_()
    y = ComplexBatchNorm(1)(x)
    y.square().sum().backward()
    assert y.isfinite().all() and x.grad.isfinite().all()


@pytest.mark.parametrize(("criterion", "variance"), [("he", 2 / 600), ("glorot", 2 / 900)])
def test_initial_weights_are_rayleigh_with_uniform_phase(criterion, variance):
    weight = as_complex(complex_init_(torch.empty(2, 100, 200, 3), criterion), 0)
    assert weight.abs().square().mean() == pytest.approx(variance, rel=0.02)
    assert weight.abs().mean() == pytest.approx(np.sqrt(np.pi * variance) / 2, rel=0.02)
    assert weight.angle().histc(8, -np.pi, np.pi).min() > 0.95 * weight.numel() / 8


def small_trunk():
    return complex_trunk(1, [LayerShape(4, 3, 1, 2), LayerShape(4, 3, 2, 1), LayerShape(40, 3, 1, 2)])


def test_trunk_trains_under_mixed_precision():
    trunk = small_trunk()
    x = torch.randn(16, 32, 2)
    expected = copy.deepcopy(trunk)(x)
    with torch.autocast("cpu", torch.bfloat16):
        y = trunk(x)
    y.float().sum().backward()
    torch.testing.assert_close(y.float(), expected, atol=0.08, rtol=0.05)
    assert trunk[1].running_covariance.dtype == torch.float32
    assert all(weight.grad.isfinite().all() for weight in trunk.parameters())


def test_trunk_compiles_as_one_graph():
    trunk = small_trunk()
    x = torch.randn(4, 32, 2, requires_grad=True)
    compiled = torch.compile(copy.deepcopy(trunk), fullgraph=True, backend="aot_eager")
    assert_same_values_and_gradients(compiled(x), trunk(x), [x])


def test_folding_removes_the_norms_and_keeps_the_values():
    trunk = small_trunk()
    x = torch.randn(4, 32, 2) + 1
    trunk(x)
    expected = trunk.eval()(x)
    fold_batch_norms(trunk)
    assert not any(isinstance(layer, ComplexBatchNorm) for layer in trunk)
    torch.testing.assert_close(trunk(x), expected)
