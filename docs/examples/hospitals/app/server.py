"""The server, which sees only the noisy updates and the public test pictures."""

import math
from pathlib import Path

import agreed
import torch
from flwr.app import Context

import dpamp.flower

LEARNING_RATE = 4


def start(context: Context) -> dpamp.flower.Federation:
    folder = Path(str(context.run_config["folder"]))
    model, plan, keys = agreed.network(), agreed.plan_in(folder), agreed.public_keys_in(folder)
    optimizer = torch.optim.SGD(model.parameters(), LEARNING_RATE, momentum=0.8)
    scheduler = torch.optim.lr_scheduler.LinearLR(optimizer, 1, 0, plan.steps)
    state = folder / "server.pt"
    return dpamp.flower.Federation(model, optimizer, plan, agreed.NAME, keys, state, scheduler, 300)


def report(federation: dpamp.flower.Federation) -> None:
    plan = federation.plan
    if federation.loss is not None:
        print(f"step {federation.steps_done} of {plan.steps}, loss {federation.loss:.2f}")
    if federation.steps_done == plan.steps and plan.guarantee is not None:
        pixels, labels = agreed.pictures("t10k")
        accuracy = (federation.model(pixels).argmax(1) == labels).double().mean().item()
        epsilon = math.ceil(plan.guarantee.epsilon * 1000) / 1000
        print(f"epsilon {epsilon:.3f} at delta {plan.guarantee.delta:g}")
        print(f"test accuracy {100 * accuracy:.2f}%")


app = dpamp.flower.server_app(start, report)
