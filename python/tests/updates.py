"""One step's update with a fixed key, and what a loop over single records says it should be."""

import copy
from unittest import mock

import torch

import dpamp
import dpamp.torch
from dpamp.torch import _release

WAYS = ["loop", "single", "rows", "layers"]


def trained(model):
    return [each for each in model.parameters() if each.requires_grad]


def flat_gradient(model):
    parts = (torch.zeros_like(p) if p.grad is None else p.grad.to_dense() for p in trained(model))
    return torch.cat([each.flatten().double().cpu() for each in parts])


def every_record(**settings):
    defaults = {"rate": 1, "steps": 1, "sigma": 1e-3, "divisor": 1, "records": 64}
    return dpamp.Plan(schedule="poisson", **defaults | settings)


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
    else:
        list(dpamp.torch.Training(model, optimizer, records, plan, loss, way=way, **options))
    return flat_gradient(model)


def clipped_sum(*arguments, **options):
    """What `update` hands to the release."""
    seen, on_cpu = [], _release.on_cpu

    def watched(run):
        def release(jobs):
            seen.extend(sums.double().cpu() * getattr(run, "sum_unit", 1) for _, sums, _ in jobs)
            on_cpu(run)(jobs)

        return release

    with mock.patch.object(_release, "on_cpu", watched):
        update(*arguments, **options)
    return torch.cat(seen)


def each_gradient(model, batches, loss):
    rows = []
    for batch in batches:
        fresh = copy.deepcopy(model)
        loss(fresh, batch).backward()
        rows.append(flat_gradient(fresh))
    return torch.stack(rows)
