"""Private training of any model, by a loss that is only ever given one record."""

from collections.abc import Callable, Iterator
from typing import Any, Unpack

import torch

from .._keywords import given
from ..errors import InvalidError, OutOfOrderError
from ..ledger import Ledger
from ..plan import Plan
from ..run import Run
from ._mechanism import Mechanism, TrainingOptions
from ._model import Model
from ._passes import Passes
from ._records import Collate, Records


class Progress:
    """What a run has done so far."""

    _mechanism: Mechanism

    @property
    def plan(self) -> Plan:
        """The run's plan."""
        return self._mechanism.run.plan

    @property
    def steps_done(self) -> int:
        """The plan's steps that have begun, which is what has been spent."""
        return self._mechanism.run.step

    @property
    def clip_norm(self) -> float:
        """The clip norm of the present step. It may be published."""
        return self._mechanism.run.clip_norm

    def ledger(self) -> Ledger:
        """What was spent before the run, and each step begun."""
        return self._mechanism.run.ledger()

    def epsilon(self, delta: float | None = None) -> float:
        """Bounds what the ledger holds, by default at the delta that the plan was made for."""
        if delta is None:
            if self.plan.guarantee is None:
                raise InvalidError("delta is needed, since the plan records no guarantee", "delta")
            delta = self.plan.guarantee.delta
        return self.ledger().epsilon(delta).value


class Training(Progress):
    """Iterating over it takes the plan's remaining steps, and gives each one's number after it.

    `loss(model, batch)` gives one number for `batch = collate_fn([record])`, whose tensors have
    been moved to the model's device. If the plan has submodels or dropout units, it is also given a
    mask, with a bool for each. `dataset` has a length and is read by index, in `num_workers` other
    processes if that is above 0. `dummy` stands in for dummies, and by default is the first record.

    `way` insists on "single", "rows" or "layers", and `micro_batch_size` on the records in a pass.
    The attribute `way` tells what was chosen for the stand-in, on which the loss is tried at once.
    """

    def __init__(
        self,
        model: torch.nn.Module,
        optimizer: torch.optim.Optimizer,
        dataset: Any,
        plan: Plan,
        loss: Callable[..., torch.Tensor],
        *,
        collate_fn: Collate = torch.utils.data.default_collate,
        dummy: Any = None,
        num_workers: int = 0,
        way: str | None = None,
        micro_batch_size: int | None = None,
        **options: Unpack[TrainingOptions],
    ) -> None:
        keywords = given(options, TrainingOptions)
        self._model = Model(model, optimizer)
        self._records = Records(dataset, collate_fn, dummy, num_workers, self._model.generators)
        self._mechanism = Mechanism(self._model, dataset, plan, keywords)
        self._passes = Passes(
            self._model, self._records, self._mechanism, loss, way, micro_batch_size
        )
        self._is_summed = False
        self.way = self._passes.rehearse()

    def __len__(self) -> int:
        return self.plan.steps

    def __iter__(self) -> Iterator[int]:
        while not self.is_finished:
            self.backward()
            self._model.optimizer.step()
            yield self.steps_done - 1

    @property
    def is_finished(self) -> bool:
        """Whether the plan's last step has been accumulated."""
        return self.steps_done == self.plan.steps and self._passes.unfinished is None

    @property
    def loss(self) -> float | None:
        """The last step's mean loss, with noise, if the plan has a `loss_bound`. It is public."""
        return self._mechanism.loss

    @property
    def parameters(self) -> list[torch.Tensor]:
        """The trained parameters, in the order of the run's coordinates."""
        return list(self._model.parameters)

    @property
    def run(self) -> Run:
        """For a host that releases in its own way, after `accumulate`."""
        return self._mechanism.run

    def backward(self) -> None:
        """Takes one step of the plan, and leaves its update in `grad` for the host's optimizer."""
        self.accumulate()
        self.release()

    def accumulate(self) -> None:
        """The first half of `backward`: draws a batch, and clips and adds its gradients.

        In one process, a call after an exception goes on with the records that were not added.
        """
        self._is_summed = False
        self._passes.accumulate()
        self._is_summed = True
        if self.is_finished:
            self._records.close()

    def release(self) -> None:
        """The second half of `backward`: adds the noise."""
        if not self._is_summed:
            raise OutOfOrderError("there is nothing to release: accumulate must succeed first")
        self._is_summed = False
        self._mechanism.release()

    def state_dict(self) -> dict[str, Any]:
        """The run's state between steps, without the model's or the optimizer's.

        It holds the key, with which the noise can be removed. Keep it as secret as the data.
        """
        return self._mechanism.state()

    def load_state_dict(self, state_dict: dict[str, Any], *, step: int | None = None) -> None:
        """Resumes a run, before the first step. Later steps keep their batches, with fresh noise.

        If anyone has seen the model after a later step than the saved one, `step` must be the first
        that nobody has seen. The steps before it are skipped, and count as spent.
        """
        self._mechanism.resume(state_dict, step)
