import torch
from torch import distributed, multiprocessing

from amt.complex import ComplexBatchNorm


def forward_and_back(x, direction, synchronise):
    layer, x = ComplexBatchNorm(3), x.clone().requires_grad_()
    layer.synchronise = synchronise
    y = layer(x)
    (y * direction).sum().backward()
    return y.detach(), x.grad, layer.gamma.grad, layer.running_covariance


def rank(number, folder, x, direction):
    distributed.init_process_group("gloo", (folder / "meeting").as_uri(), world_size=2, rank=number)
    torch.save(forward_and_back(x[number], direction[number], True), folder / f"{number}.pt")
    distributed.destroy_process_group()


def test_two_synchronised_ranks_equal_one_with_both_batches(tmp_path):
    x, direction = torch.randn(2, 20, 6) + torch.tensor([0.0, 3.0])[:, None, None], torch.randn(2, 20, 6)
    multiprocessing.spawn(rank, (tmp_path, x, direction), nprocs=2)
    y, grad_x, grad_gamma, covariance = map(
        torch.stack, zip(*(torch.load(tmp_path / f"{n}.pt") for n in (0, 1)), strict=True)
    )
    torch.testing.assert_close(
        (y, grad_x, grad_gamma.sum(0), covariance[1]), forward_and_back(x, direction, False), atol=1e-4, rtol=1e-4
    )
