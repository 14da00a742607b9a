"""One step's update with a fixed key, and what a loop over single records says it should be."""

import copy
from unittest import mock

import torch

import dpamp
import dpamp.torch
from dpamp.torch import _release, _sums

WAYS = ["loop", "single", "rows", "layers", "device"]
"""The last is "rows" with the sums that a device keeps, which also work on the CPU."""


def trained(model):
    return [each for each in model.parameters() if each.requires_grad]


def flat_gradient(model):
    parts = (torch.zeros_like(p) if p.grad is None else p.grad.to_dense() for p in trained(model))
    return torch.cat([each.flatten().double().cpu() for each in parts])


def every_record(**settings):
    defaults = {"rate": 1, "steps": 1, "sigma": 1e-3, "divisor": 1, "records": 64}
    return dpamp.Plan(schedule="poisson", **defaults | settings)


def as_on_a_device():
    return mock.patch.multiple(_sums, library_can_read=lambda _: False, NUMBERS_AT_A_TIME=1000)


def update(way, model, records, loss, plan=None, groups=None, **options):
    """Of a copy of the model."""
    model, plan = copy.deepcopy(model), plan or every_record()
    optimizer = torch.optim.SGD(groups(model) if groups else trained(model), lr=0)
    options["key"] = dpamp.Key.from_seed(1)
    if way == "loop":
        _, private, loader = dpamp.torch.make_private(model, optimizer, records, plan, **options)
        for batch in loader:
            loss(model, batch).backward()
            private.step()
    elif way == "device":
        with as_on_a_device():
            list(dpamp.torch.Training(model, optimizer, records, plan, loss, way="rows", **options))
    else:
        list(dpamp.torch.Training(model, optimizer, records, plan, loss, way=way, **options))
    return flat_gradient(model)


def clipped_sum(*arguments, **options):
    """What `update` hands to the release."""
    seen = []

    def watched(make):
        def make_watched(run, *device):
            release = make(run, *device)

            def watch(jobs):
                seen.extend(sums.double().cpu() * run.sum_unit for _, sums, _ in jobs)
                release(jobs)

            return watch

        return make_watched

    places = {name: watched(getattr(_release, name)) for name in ["on_cpu", "on_gpu"]}
    with mock.patch.multiple(_release, **places):
        update(*arguments, **options)
    return torch.cat(seen)


def each_gradient(model, batches, loss):
    rows = []
    for batch in batches:
        fresh = copy.deepcopy(model)
        loss(fresh, batch).backward()
        rows.append(flat_gradient(fresh))
    return torch.stack(rows)
