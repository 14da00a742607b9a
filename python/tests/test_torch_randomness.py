"""Dropout and augmentation draw from the run's key, whatever the host's public seed."""

import pickle
import random

import numpy as np
import pytest
import torch
import updates
import zoo
from torch import nn
from updates import WAYS, clipped_sum

import dpamp
import dpamp.torch


class Augmented:
    def __init__(self, records):
        self.records = records

    def __len__(self):
        return len(self.records)

    def __getitem__(self, index):
        return (
            self.records[index]
            + torch.randn_like(self.records[index])
            + np.random.normal()
            + random.random()
        )


def total(model, inputs):
    return model(inputs).square().sum()


def seed_all(seed):
    torch.manual_seed(seed)
    np.random.seed(seed)
    random.seed(seed)


def states():
    return pickle.dumps([torch.get_rng_state().numpy(), np.random.get_state(), random.getstate()])


def dropping():
    torch.manual_seed(0)
    return nn.Sequential(nn.Linear(8, 32), nn.Dropout(inplace=True), nn.Linear(32, 4), nn.Dropout())


@pytest.mark.parametrize("way", WAYS)
def test_a_record_that_draws_more_shifts_no_others_draws_or_places(way):
    model, others = dropping(), list(torch.randn(19, 8))

    def part_of_others(first):
        seed_all(42)
        whole = clipped_sum(way, model, Augmented([first, *others]), total)
        return whole - clipped_sum(way, model, Augmented([first]), total)

    assert torch.equal(part_of_others(torch.ones(8)), part_of_others(torch.ones(5, 8)))


@pytest.mark.parametrize("is_gpt2", [True, False])
def test_the_ways_draw_the_same_masks_in_attention_too(is_gpt2):
    if is_gpt2:
        model, loss = zoo.small_gpt2(resid_pdrop=0.3, embd_pdrop=0.3, attn_pdrop=0.3), zoo.labelled
    else:
        layer = nn.TransformerEncoderLayer(8, 2, 16, 0.3, batch_first=True, norm_first=True)
        model, loss = nn.Sequential(nn.Embedding(zoo.WORDS, 8), layer), total
    data = torch.randint(6, zoo.WORDS, (20, 8))
    first, *others = (clipped_sum(way, model, data, loss) for way in WAYS)
    for other in others:
        assert (other - first).norm() < 2e-3 * first.norm()
    assert (clipped_sum("single", model.eval(), data, loss) - first).norm() > 0.05 * first.norm()


@pytest.mark.parametrize("way", WAYS)
def test_the_hosts_generators_neither_give_nor_learn_anything(way):
    model, data, results = dropping(), torch.randn(20, 8), []
    for seed, records in [(1, 20), (2, 20), (1, 3)]:
        seed_all(seed)
        before = states()
        results.append(clipped_sum(way, model, Augmented(data[:records]), total))
        assert states() == before
    assert torch.equal(results[0], results[1])


def test_a_record_from_an_iterator_that_is_dropped_still_draws_in_secret():
    model = dropping()
    given = model, torch.optim.SGD(model.parameters()), torch.ones(3, 8), updates.every_record()
    _, optimizer, loader = dpamp.torch.make_private(*given)
    before = states()
    batch = next(iter(loader))
    assert states() != before
    total(model, batch).backward()
    optimizer.step()
    assert states() == before


def test_draws_differ_by_key_step_and_record():
    seen = []

    def loss(model, inputs):
        seen.append((inputs[0, 0].item(), torch.rand(()).item(), np.random.rand(), random.random()))
        return total(model, inputs)

    for _ in range(2):
        model, data = dropping(), Augmented(torch.zeros(3, 8))
        seed_all(42)
        given = model, torch.optim.SGD(model.parameters()), data, updates.every_record(steps=2)
        run, rehearsed = dpamp.torch.Training(*given, loss, way="single"), len(seen)
        del seen[rehearsed - 1]
        list(run)
    assert [len(set(column)) for column in zip(*seen, strict=True)] == [12] * 4


@pytest.mark.parametrize("draw", [random.random, np.random.rand, lambda: torch.randint(9, ())])
def test_a_loss_that_would_draw_once_for_a_whole_pass_goes_one_at_a_time(draw):
    def loss(model, inputs):
        return total(model, inputs * (1 + draw()))

    model, data = dropping(), torch.randn(20, 8)
    assert torch.equal(
        clipped_sum(None, model, data, loss), clipped_sum("single", model, data, loss)
    )


@pytest.mark.filterwarnings("ignore:This DataLoader will create")
@pytest.mark.parametrize("way", ["loop", "rows"])
def test_worker_processes_change_no_bit(way):
    given = way, dropping(), Augmented(torch.randn(9, 8)), total, updates.every_record(steps=3)
    assert torch.equal(updates.update(*given, num_workers=2), updates.update(*given))
