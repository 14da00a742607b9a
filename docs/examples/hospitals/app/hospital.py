"""Usage: hospital.py FOLDER INDEX PORT. One hospital, behind the SuperNode at that port."""

import sys
from pathlib import Path

import agreed
import torch

import dpamp
import dpamp.flower
import dpamp.torch


def loss(model: torch.nn.Module, batch: list[torch.Tensor]) -> torch.Tensor:
    return torch.nn.functional.cross_entropy(model(batch[0]), batch[1])


def join() -> dpamp.torch.Training:
    folder, index = Path(sys.argv[1]), int(sys.argv[2])
    own = agreed.pictures("train", slice(index, None, agreed.HOSPITALS))
    party = dpamp.Party(folder / f"hospital-{index}", agreed.NAME, agreed.public_keys_in(folder))
    model = agreed.network()
    optimizer = torch.optim.SGD(model.parameters())  # It only names the parameters.
    dataset = torch.utils.data.TensorDataset(*own)
    return dpamp.torch.Training(
        model, optimizer, dataset, agreed.plan_in(folder), loss, party=party
    )


app = dpamp.flower.client_app(join)

if __name__ == "__main__":
    dpamp.flower.run_client_app(app, int(sys.argv[3]))
