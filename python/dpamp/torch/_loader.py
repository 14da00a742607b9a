"""The records of a run, one at a time, for a loop that makes the passes itself."""

import contextlib
from collections.abc import Iterator
from typing import Any

from ..errors import OutOfOrderError
from ._gradients import SlotGradient
from ._mechanism import Mechanism
from ._model import Model
from ._records import Records
from ._schedulers import Schedulers
from ._snapshot import Snapshot


class Loader:
    """Gives the records of all the plan's remaining steps. Each needs one step of the optimizer.

    A loop that breaks off after a step may go on later, from the next record.
    """

    def __init__(self, model: Model, records: Records, mechanism: Mechanism) -> None:
        self.dataset = records.dataset
        self._model, self._records, self._mechanism = model, records, mechanism
        self._schedulers = Schedulers(model.optimizer)
        # Held from a draw to its step, and not by an iterator, which the host may drop between.
        self._borrowed = contextlib.ExitStack()
        self._is_in_step = self._is_drawn = self._has_ended = False

    def __len__(self) -> int:
        """The plan's steps. The number of records is secret, and not known in advance."""
        return self._mechanism.run.plan.steps

    @property
    def _is_finished(self) -> bool:
        return not self._is_in_step and self._mechanism.run.step == len(self)

    def __iter__(self) -> Iterator[Any]:
        if self._has_ended:
            raise OutOfOrderError(
                "the plan has ended: one pass over the loader covers all its epochs"
            )
        while not self._is_finished:
            yield self._draw()
        self._has_ended = True

    def _begin_step(self) -> None:
        self._step = self._mechanism.begin_step(least_slots=1)
        self._is_in_step = True
        self._slot = self._example = 0
        self._unread = self._records.read(self._step.requests())
        self._snapshot = Snapshot(self._model.module)
        self._schedulers.before_first_record()

    def _draw(self) -> Any:
        if self._is_drawn:
            raise OutOfOrderError(
                "the last record was skipped: each needs one optimizer.step(), since dropping a "
                "record is a choice that was not accounted"
            )
        if self._is_in_step:
            self._schedulers.before_later_record()
        else:
            self._begin_step()
        self._is_drawn = True
        self._model.clear_gradients()
        self._borrowed.enter_context(self._model.generators.borrowed())
        if self._example == 0:
            self._batches = next(self._unread)
            self._total = SlotGradient(len(self._model.parameters))
        self._model.generators.seed(self._step.seeds[self._slot] + self._example)
        return self._batches[self._example]

    def _add(self) -> bool:
        """Takes the gradient of the record that was drawn. Returns whether the batch is whole."""
        self._borrowed.close()
        gradients = self._model.take_gradients()
        self._snapshot.after_pass(may_start_training=True)
        self._schedulers.after_record()
        if all(each is None for each in gradients):
            raise OutOfOrderError("the record has no gradients: call backward before step")
        self._total.add(gradients, float(self._step.weights[self._slot, self._example]))
        self._example = (self._example + 1) % len(self._batches)
        if self._example == 0:
            self._mechanism.add(self._step, [self._slot], self._total.gradients, [0])
            del self._total
            self._slot += 1
        if self._slot == len(self._step.examples):
            self._snapshot.after_step()
            self._model.check()
            self._is_in_step = False
        self._is_drawn = False
        return not self._is_in_step
