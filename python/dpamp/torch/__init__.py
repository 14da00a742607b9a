"""Private training in PyTorch. The model and the loss never see two records together.

training = dpamp.torch.Training(model, optimizer, dataset, plan, loss)
for step in training:
    scheduler.step()
"""

from typing import Any, TypeVar, Unpack

import torch

from .._keywords import given
from ..errors import InvalidError, UnsupportedError
from ..plan import Plan
from . import _model
from ._loader import Loader
from ._masks import splits_the_model
from ._mechanism import Mechanism, TrainingOptions
from ._optimizer import PrivateOptimizer
from ._records import Collate, Records
from ._training import Training
from ._ways import Way

__all__ = ["Loader", "PrivateOptimizer", "Training", "TrainingOptions", "Way", "make_private"]

Model = TypeVar("Model", bound=torch.nn.Module)


def make_private(
    model: Model,
    optimizer: torch.optim.Optimizer,
    dataset: Any,
    plan: Plan,
    *,
    collate_fn: Collate = torch.utils.data.default_collate,
    dummy: Any = None,
    num_workers: int = 0,
    micro_batch_size: int | None = None,
    loss_reduction: str = "mean",
    check_inputs: bool = True,
    **options: Unpack[TrainingOptions],
) -> tuple[Model, PrivateOptimizer, Loader]:
    """For a loop of the host's own: the model, an optimizer in place of this one, and a loader.

    The loader goes once through the whole plan, and gives one record at a time. The weights move
    after a batch's last. So `micro_batch_size`, `loss_reduction` and `check_inputs` have no effect.
    The other keywords are those of `Training`.
    """
    if splits_the_model(plan):
        raise UnsupportedError("the plan splits the model: use Training, whose loss gets the mask")
    if loss_reduction not in ("mean", "sum"):
        raise InvalidError(f"loss_reduction is {loss_reduction!r}, but must be mean or sum")
    keywords = given(options, TrainingOptions)
    if "party" in keywords:
        raise UnsupportedError("a party's steps need the server's weights: use Training", "party")
    trained = _model.Model(model, optimizer)
    trained.refuse_static_graph()
    records = Records(dataset, collate_fn, dummy, num_workers, trained.generators)
    mechanism = Mechanism(trained, dataset, plan, keywords)
    loader = Loader(trained, records, mechanism)
    return model, PrivateOptimizer(trained, mechanism, loader), loader
