"""A record leaves no trace for a later one, or outside the sum."""

import collections
import pathlib

import numpy as np
import pytest
import torch
from torch import nn
from updates import clipped_sum, every_record, update

import dpamp
import dpamp.torch
from dpamp import InvalidError, UnsupportedError

DATA = torch.rand(20, 4, generator=torch.Generator().manual_seed(1))
STRANGE = torch.cat([torch.full((1, 4), -100.0), DATA[1:]])


def total(model, batch):
    return model(batch).sum()


def replacing_moves(way, model, loss):
    """The first record, by at most two clip norms."""
    first, second = (clipped_sum(way, model, each, loss) for each in (DATA, STRANGE))
    return (first - second).norm()


@pytest.mark.parametrize("way", ["loop", "single"])
@pytest.mark.parametrize(
    "queue", [lambda m: m.recent, lambda m: m.nested["a"][0], lambda m: m.pair[1]]
)
def test_containers_are_put_back_at_any_depth(way, queue):
    model = nn.Linear(4, 1)
    model.recent, model.nested, model.pair = collections.deque(maxlen=99), {"a": [[]]}, (0, [])

    def loss(model, batch):
        queue(model).append(batch)
        return total(model, sum(queue(model)))

    assert replacing_moves(way, model, loss) <= 2


@pytest.mark.parametrize("way", ["loop", "single"])
def test_a_record_cannot_turn_off_the_dropout_of_later_ones(way):
    def loss(model, batch):
        value = total(model, batch)
        if batch.min() < 0:
            model.eval()
        return value

    assert replacing_moves(way, nn.Sequential(nn.Dropout(0.9), nn.Linear(4, 1)), loss) <= 2


@pytest.mark.parametrize("way", ["loop", "single"])
@pytest.mark.parametrize(
    "change, cause",
    [
        (lambda model: model.weight.requires_grad_(False), "trainable parameters have changed"),
        (lambda model: model.counts.fill(1), "NumPy array"),
    ],
)
def test_what_is_not_put_back_is_refused_before_the_release(way, change, cause):
    model = nn.Linear(4, 1)
    model.counts = np.zeros(3)

    def loss(model, batch):
        if batch.min() < 0:
            change(model)
        return total(model, batch)

    with pytest.raises(UnsupportedError, match=cause):
        update(way, model, STRANGE, loss, dummy=DATA[0])


def test_a_collator_may_reuse_its_memory():
    model, memory = nn.Linear(4, 1), torch.zeros(1, 4)
    ours = clipped_sum("rows", model, DATA, total, collate_fn=lambda x: torch.stack(x, out=memory))
    assert torch.equal(ours, clipped_sum("rows", model, DATA, total))


@pytest.mark.parametrize("way", ["single", None])
def test_a_parameter_outside_the_model_gets_no_gradient_and_is_refused(way):
    model, head = nn.Linear(4, 2), nn.Linear(2, 1)
    given = model, torch.optim.SGD(model.parameters()), DATA, every_record()
    with pytest.raises(InvalidError, match="outside the model"):
        dpamp.torch.Training(*given, lambda m, b: total(head, m(b)), way=way)
    assert head.weight.grad is None

    scale = torch.ones((), requires_grad=True)
    update(way, model, DATA, lambda m, b: total(m, b) * scale * nn.Parameter(torch.ones(())))
    assert scale.grad is None


@pytest.mark.parametrize("way", ["rows", "layers"])
def test_vmap_keeps_a_small_penalty_on_the_trainable_parameters(way):
    def loss(model, batch):
        penalty = sum(each.sum() for each in model.parameters() if each.requires_grad)
        return total(model, batch) + 0.01 * penalty

    model = nn.Linear(4, 1)
    ours, right = (clipped_sum(each, model, DATA, loss) for each in (way, "single"))
    torch.testing.assert_close(ours, right, rtol=1e-4, atol=0)


def test_a_parameter_with_a_hook_goes_alone():
    model = nn.Linear(4, 1)
    model.bias.register_hook(lambda gradient: 0.99 * gradient)
    given = model, torch.optim.SGD(model.parameters()), DATA, every_record(), total
    assert "hook" in dpamp.torch.Training(*given).way.reason


def test_a_scheduler_that_counts_turns_is_refused():
    model = nn.Linear(4, 1)
    given = model, torch.optim.SGD(model.parameters()), DATA, every_record()
    _, optimizer, loader = dpamp.torch.make_private(*given)
    scheduler = torch.optim.lr_scheduler.ExponentialLR(optimizer, 0.5)
    with pytest.raises(UnsupportedError, match="only some turns"):
        for turn, batch in enumerate(loader):
            total(model, batch).backward()
            optimizer.step()
            if turn % 3 == 2:
                scheduler.step()


def test_paths_in_another_order_are_refused():
    def started(paths):
        model = nn.Linear(4, 1)
        given = model, torch.optim.SGD(model.parameters()), paths, every_record(steps=2), total
        return dpamp.torch.Training(*given, collate_fn=lambda x: DATA[int(x[0][0].name)][None])

    paths = [(pathlib.Path(str(number)), 0) for number in range(20)]
    state = started(paths).state_dict()
    started(paths).load_state_dict(state)
    with pytest.raises(InvalidError, match="fingerprint"):
        started(paths[::-1]).load_state_dict(state)


def test_the_optimizer_finds_no_gradient_in_a_frozen_parameter():
    model = nn.Linear(4, 1)
    before = model.bias.requires_grad_(False).clone()
    given = model, torch.optim.SGD(model.parameters()), DATA, every_record()
    _, optimizer, loader = dpamp.torch.make_private(*given)
    for batch in loader:
        model.bias.requires_grad_(True)
        total(model, batch).backward()
        model.bias.requires_grad_(False)
        optimizer.step()
    assert torch.equal(model.bias, before)


@pytest.mark.parametrize("pairs", [1, 16 * 1021])
def test_changes_of_a_parameter_that_cancel_in_their_total_are_refused(pairs):
    model = nn.Linear(4, 1)
    model.codes = nn.Parameter(torch.tensor([1.5, -1.5] * pairs), requires_grad=False)

    def loss(model, batch):
        if batch.min() < 0:
            model.codes.data[:2] += 0.25
        return total(model, batch)

    with pytest.raises(UnsupportedError, match="codes changed"):
        update("single", model, STRANGE, loss, dummy=DATA[0])
