"""Private training under Accelerate, in one process or under `accelerate launch`."""

import argparse
from pathlib import Path
from typing import Any

import torch
from accelerate import Accelerator
from accelerate.utils import broadcast_object_list

import dpamp
import dpamp.torch


def points(count: int, seed: int) -> torch.utils.data.TensorDataset:
    inputs = torch.randn(count, 10, generator=torch.Generator().manual_seed(seed))
    return torch.utils.data.TensorDataset(inputs, (inputs.sum(1) > 0).long())


def loss(model: torch.nn.Module, batch: Any) -> torch.Tensor:
    return torch.nn.functional.cross_entropy(model(batch[0]), batch[1])


def plan_in(folder: Path) -> dpamp.Plan:
    path = folder / "plan.json"
    if not path.exists():
        folder.mkdir(parents=True, exist_ok=True)
        size: dict[str, Any] = {"records": 1000, "batch_size": 50, "epochs": 1}
        dpamp.optimize(**size, epsilon=4, delta=1e-5, loss_bound=2, work=0.01, output=path)
    return dpamp.Plan.load(path)


def train(folder: Path, stop_at: int | None = None) -> torch.nn.Module:
    accelerator = Accelerator(cpu=not torch.cuda.is_available())
    # Two searches may give two plans, so one rank searches.
    [plan] = broadcast_object_list([plan_in(folder) if accelerator.is_main_process else None])
    model = torch.nn.Linear(10, 2)
    optimizer = torch.optim.SGD(model.parameters(), lr=1)
    scheduler = torch.optim.lr_scheduler.LinearLR(optimizer, 1, 0, plan.steps)
    # Not the scheduler, which Accelerate would step once for each rank. There is no data loader.
    model, _ = accelerator.prepare(model, optimizer)
    training = dpamp.torch.Training(model, optimizer, points(1000, seed=0), plan, loss)

    # The saved state holds the run's key. Share only what accelerator.save_model writes.
    accelerator.register_for_checkpointing(training, scheduler)
    state = folder / "secret-state"
    if state.exists():
        accelerator.load_state(str(state))
    for step in training:
        scheduler.step()
        accelerator.print(f"step {step}: loss {training.loss:.2f}")
        accelerator.save_state(str(state))
        if step + 1 == stop_at:
            break
    accelerator.save_model(model, folder / "model")
    accelerator.print(f"epsilon {training.epsilon():.2f}")
    trained: torch.nn.Module = accelerator.unwrap_model(model)
    return trained


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path, help="where it saves, and resumes from")
    train(parser.parse_args().folder)
