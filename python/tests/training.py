"""A small training job. As a program under torchrun, it saves each rank's outcome in a folder."""

import io
import os
import sys
from functools import partial

import torch
from torch import nn

import dpamp
import dpamp.torch

SIZE = {"steps": 8, "records": 31, "sigma": 1}
PLANS = [
    {"schedule": "poisson", "rate": 0.05, "clip_quantile": 0.5, "loss_bound": 4},
    {"schedule": "poisson", "rate": 0.3, "dummies": 3, "max_batch": 12, "divisor": "padded-count"},
    {"schedule": "minsep-allocation", "participations": 2, "taps": {1: 0.5}, "separation": 3},
    {"schedule": "balls-in-bins", "participations": 2, "bands": 3, "decay": 0},
    {"schedule": "poisson", "rate": 0.15, "examples_per_slot": 2},
    {"schedule": "poisson", "rate": 0.3, "group_size": 2},
]


def loss_of(model, batch):
    return nn.functional.cross_entropy(model(batch[0]), batch[1])


def through_a_file(state):
    file = io.BytesIO()
    torch.save(state, file)
    return torch.load(io.BytesIO(file.getvalue()), weights_only=True)


def whole(tensor):
    return tensor.full_tensor() if hasattr(tensor, "full_tensor") else tensor


class Job:
    """`run` is a Training, or make_private's optimizer if `way` is "loop"."""

    def __init__(self, settings, way="single", wrap=lambda model: model, weights=None, **options):
        torch.manual_seed(0)
        data = torch.utils.data.TensorDataset(torch.randn(31, 4), torch.randint(3, (31,)))
        data = options.pop("data", data)
        model = nn.Sequential(nn.Linear(4, 5), nn.Dropout(0.2), nn.LayerNorm(5), nn.Linear(5, 3))
        if weights is not None:
            nn.utils.vector_to_parameters(weights.clone(), model.parameters())
        self.model, self.loader = wrap(model), None
        self.optimizer = torch.optim.SGD(self.model.parameters(), lr=0.1)
        plan = dpamp.Plan(**SIZE | settings)
        options["owners"] = [i**2 % 23 for i in range(31)] if plan.unit == "person" else None
        given = self.model, self.optimizer, data, plan
        if way == "loop":
            _, self.run, self.loader = dpamp.torch.make_private(*given, **options)
        else:
            self.run = dpamp.torch.Training(*given, loss_of, way=way, **options)

    def steps(self):
        if self.loader is None:
            yield from self.run
        for batch in self.loader or []:
            loss_of(self.model, batch).backward()
            self.run.step()
            if self.run.stepped:
                yield self.run.steps_done - 1

    def train(self, until=None):
        any(step + 1 == until for step in self.steps())
        return torch.cat([whole(each.detach()).flatten() for each in self.model.parameters()])


def first_half(settings, *arguments, **options):
    job = Job(settings, *arguments, **options)
    return through_a_file([job.train(until=3), job.run.state_dict()])


def second_half(saved, settings, *arguments, **options):
    job = Job(settings, *arguments, weights=saved[0], **options)
    job.run.load_state_dict(saved[1])
    return job.train()


def sharded(model):
    from torch.distributed.fsdp import fully_shard

    fully_shard(model[0])
    return fully_shard(model)


WRAPS = {"ddp": nn.parallel.DistributedDataParallel, "fsdp": sharded}


def tied_in_bfloat16(is_sharded):
    """A step's update. FSDP keeps the weights in float32, and computes in bfloat16."""
    torch.manual_seed(0)
    model = nn.Sequential(nn.Embedding(7, 4), nn.Linear(4, 4), nn.Linear(4, 7)).bfloat16()
    model[2].weight = model[0].weight
    model[1].bias.requires_grad_(False)
    if is_sharded:
        from torch.distributed.fsdp import MixedPrecisionPolicy, fully_shard

        for part in model.float()[1], model:
            fully_shard(part, mp_policy=MixedPrecisionPolicy(torch.bfloat16, torch.float32))
    data = torch.utils.data.TensorDataset(*torch.randint(7, (2, 31)))
    given = model, torch.optim.AdamW(model.parameters()), data, dpamp.Plan(**SIZE | PLANS[1])
    run = dpamp.torch.Training(*given, loss_of, way="single", key=dpamp.Key.from_seed(7))
    next(iter(run))
    return torch.cat([whole(each.grad).flatten() for each in run.parameters]).bfloat16()


def with_a_delayed_reduction(model):
    first = next(model.named_parameters())
    return WRAPS["ddp"](
        model, delay_all_reduce_named_params=[first], param_to_hook_all_reduce=first[1]
    )


def refusal(work):
    try:
        work()
    except dpamp.Error as error:
        return str(error)


def main(folder, port):
    rank, ddp = int(os.environ["RANK"]), WRAPS["ddp"]
    store = torch.distributed.TCPStore("127.0.0.1", int(port))
    torch.distributed.init_process_group("gloo", store=store, rank=rank, world_size=2)
    outcome = {}
    for (number, way), saved in torch.load(f"{folder}/alone.pt").items():
        for name, wrap in WRAPS.items():
            given = PLANS[number], way, wrap
            halves = first_half(*given, key=dpamp.Key.from_seed(7)), second_half(saved, *given)
            outcome[number, way, name] = halves
    secret = first_half(PLANS[0], wrap=ddp)
    outcome["fresh keys"] = second_half(secret, PLANS[0], wrap=sharded)
    outcome["tied"] = tied_in_bfloat16(is_sharded=True)
    outcome["together"] = Job(PLANS[2], "layers", ddp, key=dpamp.Key.from_seed(7)).train()

    two = [Job(PLANS[0], wrap=ddp).run.state_dict() for _ in range(2)]
    branches = [Job(PLANS[0], wrap=ddp).run for _ in range(2)]
    for each in branches:
        each.load_state_dict(two[0])
    branch = branches[rank].state_dict()
    alone = [torch.distributed.new_group([each]) for each in range(2)][rank]
    data = [(torch.full((4,), float(rank)), 0)] * 31
    outcome |= {
        "two plans": refusal(lambda: Job(PLANS[rank], wrap=ddp)),
        "two data sets": refusal(lambda: Job(PLANS[0], wrap=ddp, data=data)),
        "two runs": refusal(lambda: Job(PLANS[0], wrap=ddp).run.load_state_dict(two[rank])),
        "two branches": refusal(lambda: Job(PLANS[0], wrap=ddp).run.load_state_dict(branch)),
        "two groups": refusal(lambda: Job(PLANS[0], wrap=partial(ddp, process_group=alone))),
        "delayed": refusal(lambda: Job(PLANS[0], wrap=with_a_delayed_reduction)),
        "static": refusal(lambda: Job(PLANS[0], "loop", partial(ddp, static_graph=True))),
        "no wrapper": refusal(lambda: Job(PLANS[0])),
    }
    torch.save(outcome, f"{folder}/{rank}.pt")
    torch.distributed.destroy_process_group()


if __name__ == "__main__":
    main(*sys.argv[1:])
