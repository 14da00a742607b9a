"""A GPU beside the CPU. Without one, test_torch.py runs the code of its sums on CPU tensors."""

import pytest
import torch
import updates
from torch import nn

import dpamp
import dpamp.torch

pytestmark = pytest.mark.skipif(not torch.cuda.is_available(), reason="there is no GPU")


def total(model, inputs):
    return model(inputs.to(next(model.parameters()))).square().sum()


def network(dropout=0):
    torch.manual_seed(0)
    return nn.Sequential(nn.Linear(8, 64), nn.Dropout(dropout), nn.LayerNorm(64), nn.Linear(64, 2))


@pytest.mark.parametrize("way", ["loop", "single", None])
@pytest.mark.parametrize("dtype, error", [(torch.float32, 0.01), (torch.bfloat16, 0.05)])
def test_the_update_and_its_noise_are_those_of_the_cpu(way, dtype, error):
    plan = dpamp.Plan(schedule="fixed", rate=1, steps=3, records=40, sigma=1, taps={1: 0.5})
    model, data = network().to(dtype), torch.randn(40, 8)
    right = updates.update("single", model, data, total, plan)
    ours = updates.update(way, model.cuda(), data, total, plan)
    assert (ours - right).norm() < error * right.norm()


@pytest.mark.parametrize("way", ["loop", "single", None])
def test_a_record_moves_the_sum_by_its_own_part_and_the_generator_not_at_all(way):
    model, others = network(0.5).cuda(), list(torch.randn(39, 8))
    before = torch.cuda.get_rng_state()

    def part_of_others(first):
        whole = updates.clipped_sum(way, model, [first, *others], total)
        return whole - updates.clipped_sum(way, model, [first], total)

    assert torch.equal(part_of_others(torch.ones(8)), part_of_others(torch.ones(5, 8)))
    assert torch.equal(torch.cuda.get_rng_state(), before)
