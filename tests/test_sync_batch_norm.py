import torch
from torch import distributed, multiprocessing

from amt.complex import ComplexBatchNorm, ComplexConv1d


def forward_and_back(x, direction, synchronise):
    torch.manual_seed(0)
    trunk = torch.nn.Sequential(ComplexConv1d(1, 4, 3), ComplexBatchNorm(4), torch.nn.Tanh(), ComplexBatchNorm(4))
    trunk[1].synchronise = trunk[3].synchronise = synchronise
    y = trunk(x)
    (y * direction).sum().backward()
    return y.detach(), torch.cat([weight.grad.flatten() for weight in trunk.parameters()]), trunk.state_dict()


def rank(number, folder, x, direction):
    distributed.init_process_group("gloo", (folder / "meeting").as_uri(), world_size=2, rank=number)
    torch.save(forward_and_back(x[number], direction[number], True), folder / f"{number}.pt")
    distributed.destroy_process_group()


def test_two_synchronised_ranks_equal_one_with_both_batches(tmp_path):
    x = torch.randn(2, 3, 20, 2) + torch.tensor([0.0, 3.0])[:, None, None, None]
    direction = torch.randn(2, 3, 20, 8)
    multiprocessing.spawn(rank, (tmp_path, x, direction), nprocs=2)
    ys, gradients, states = zip(*(torch.load(tmp_path / f"{n}.pt") for n in (0, 1)), strict=True)
    expected = forward_and_back(x.flatten(0, 1), direction.flatten(0, 1), False)
    torch.testing.assert_close((torch.cat(ys), sum(gradients), states[1]), expected, atol=1e-4, rtol=1e-4)
