import math

import pytest
import torch
from torch import nn

from amt.complex import ComplexConv1d
from amt.models.heads import Frame, LossWeights, Velocity
from amt.training.muon import MOMENTUM, Muon
from amt.training.schedules import Schedule


def test_losses_equal_their_definitions():
    logits = torch.randn(2, 9, 5)
    truth = (torch.rand(2, 9, 5) > 0.6).float()
    expected = nn.functional.binary_cross_entropy_with_logits(logits, truth, pos_weight=torch.tensor(3.0))
    terms = Frame("frame").loss_terms(logits, {"frame": truth}, LossWeights(positive=3))
    torch.testing.assert_close(terms, {"frame": expected})
    accuracy = ((logits > 0) & (truth > 0)).sum() / ((logits > 0) | (truth > 0)).sum()
    terms = Frame("frame").loss_terms(1e6 * logits, {"frame": truth}, LossWeights(mirex=1))
    torch.testing.assert_close(terms["mirex"], 1 - accuracy)


def test_velocities_that_are_all_too_high_cost_less_than_ones_in_the_wrong_order():
    targets = {"onset": torch.ones(1, 2, 1), "velocity": torch.full((1, 2, 1), 0.5)}
    losses = []
    for velocities in ([0.5, 0.5], [0.6, 0.6], [0.6, 0.4]):
        logits = torch.tensor(velocities).logit().view(1, 2, 1)
        losses.append(float(Velocity("velocity").loss_terms(logits, targets, LossWeights(velocity=1))["velocity"]))
    assert losses == pytest.approx([0, 0.2 * 0.2 / 3, 0.2 / 3], abs=1e-5)


def test_the_thesis_schedule_steps_down_by_epoch():
    schedule = Schedule(epochs=((10, 0.1), (100, 0.05)))
    assert [schedule.factor(0.5, epoch) for epoch in (9, 10, 100)] == [1, 0.1, 0.05]


def test_the_cosine_schedule_equals_torchs():
    optimizer = torch.optim.SGD(nn.Linear(1, 1).parameters(), 1.0)
    theirs = torch.optim.lr_scheduler.CosineAnnealingLR(optimizer, 20)
    for step in range(20):
        assert Schedule(cooldown=1, shape="cosine").factor(step / 20, 0) == pytest.approx(theirs.get_last_lr()[0])
        optimizer.step()
        theirs.step()


def test_muon_steps_like_torchs_as_its_momentum_builds():
    ours, theirs = (nn.Linear(40, 16, bias=False) for _ in range(2))
    theirs.load_state_dict(ours.state_dict())
    optimizers = [
        Muon(ours, 1.0, 0.1),
        torch.optim.Muon(theirs.parameters(), 1.0, 0.1, MOMENTUM, adjust_lr_fn="match_rms_adamw"),
    ]
    for scale in (10, 1, 1, 1):  # so that the later steps are mostly momentum
        ours.weight.grad = scale * torch.randn(16, 40)
        theirs.weight.grad = ours.weight.grad.clone()
        for optimizer in optimizers:
            optimizer.step()
    torch.testing.assert_close(ours.weight, theirs.weight, atol=0.06, rtol=0)


def test_muon_moves_a_complex_kernel_by_the_nearest_unitary_matrix():
    layer = ComplexConv1d(8, 6, 3)
    layer.weight.grad = torch.randn_like(layer.weight)
    before = layer.weight.detach().clone()
    Muon(layer, 1.0, 0.0).step()
    update = torch.complex(*(before - layer.weight.detach()).flatten(2))
    left, _, right = torch.linalg.svd(torch.complex(*layer.weight.grad.flatten(2)), full_matrices=False)
    # Five Newton-Schulz steps keep the singular vectors, and leave the values between 0.68 and 1.2.
    values = left.mH @ update @ right.mH / (0.2 * math.sqrt(2 * 8 * 3))
    torch.testing.assert_close(values, values.diag().real.diag().to(values), atol=1e-4, rtol=0)
    assert values.diag().real.min() > 0.65 and values.diag().real.max() < 1.25
