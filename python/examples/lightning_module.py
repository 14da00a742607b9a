"""Private training under Lightning. Each of its batches is a number, and takes a step of the plan.

Make the plan once, so that all ranks and a resumed run have the same:

    dpamp optimize --records 1000 --batch-size 50 --epochs 1 --epsilon 4 --delta 1e-5 \\
        --loss-bound 2 --output plan.json
"""

import argparse
from pathlib import Path
from typing import Any

import lightning
import torch

import dpamp
import dpamp.torch


class Classifier(lightning.LightningModule):
    def __init__(self, plan: dpamp.Plan) -> None:
        super().__init__()
        self.automatic_optimization = False
        self.layer = torch.nn.Linear(10, 2)
        inputs = torch.randn(1000, 10, generator=torch.Generator().manual_seed(0))
        self.records = torch.utils.data.TensorDataset(inputs, (inputs.sum(1) > 0).long())
        self.plan = plan
        self.saved_run: dict[str, Any] | None = None

    def loss(self, batch: Any) -> torch.Tensor:
        return torch.nn.functional.cross_entropy(self.layer(batch[0]), batch[1])

    def configure_optimizers(self) -> torch.optim.Optimizer:
        return torch.optim.SGD(self.parameters(), lr=0.5)

    def train_dataloader(self) -> range:
        return range(self.plan.steps)

    def on_train_start(self) -> None:
        # With several ranks, the trainer's model is the DistributedDataParallel around this one.
        model: Any = self.trainer.model
        self.private = dpamp.torch.Training(
            model, self.trainer.optimizers[0], self.records, self.plan, Classifier.loss
        )
        if self.saved_run is not None:
            self.private.load_state_dict(self.saved_run)

    def training_step(self, _: int) -> None:
        optimizer: Any = self.optimizers()
        self.private.backward()
        optimizer.step()
        if self.private.loss is not None:
            self.log("loss", self.private.loss, prog_bar=True, batch_size=1)

    def on_save_checkpoint(self, checkpoint: dict[str, Any]) -> None:
        """The run's state holds its key. A checkpoint with weights_only has none, and is public."""
        if "optimizer_states" in checkpoint:
            checkpoint["secret_run"] = self.private.state_dict()

    def on_load_checkpoint(self, checkpoint: dict[str, Any]) -> None:
        self.saved_run = checkpoint.get("secret_run")


def train(plan: dpamp.Plan, folder: Path, **options: Any) -> Classifier:
    module, state = Classifier(plan), folder / "secret.ckpt"
    options = {"max_steps": plan.steps, "logger": False, "enable_checkpointing": False} | options
    trainer = lightning.Trainer(**options)
    trainer.fit(module, ckpt_path=state if state.exists() else None)
    trainer.save_checkpoint(state)
    trainer.save_checkpoint(folder / "weights.ckpt", weights_only=True)
    return module


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("plan", type=dpamp.Plan.load)
    parser.add_argument("folder", type=Path, help="where it saves, and resumes from")
    arguments = parser.parse_args()
    print(f"epsilon {train(arguments.plan, arguments.folder).private.epsilon():.2f}")
