"""A run over an optimizer's parameters, on every rank."""

import hashlib
import uuid
import warnings
from typing import Any, TypedDict

import numpy as np
import torch
from numpy.typing import ArrayLike

from .._keywords import Keywords
from ..errors import InvalidError, OutOfOrderError, UnsupportedError
from ..key import Key
from ..ledger import Ledger
from ..plan import Plan
from ..run import Checkpoint, Run
from . import _release, _sums
from ._model import trained_parameters
from ._ranks import Ranks


class TrainingOptions(TypedDict, total=False):
    """As in `dpamp.RunOptions`. `threads` defaults to PyTorch's."""

    key: Key | None
    record_ids: ArrayLike | None
    owners: ArrayLike | None
    data_fingerprint: bytes | None
    ledger: Ledger | None
    threads: int | None
    memory_limit: int | None


def _clip_groups(plan: Plan, optimizer: torch.optim.Optimizer) -> list[int] | None:
    if plan.clip_groups is None:
        return None
    groups = optimizer.param_groups
    if len(groups) != len(plan.clip_groups):
        raise InvalidError(
            f"the plan clips {len(plan.clip_groups)} groups, so the optimizer must have that many "
            f"parameter groups, and not {len(groups)}"
        )
    return [i for i, group in enumerate(groups) for each in group["params"] if each.requires_grad]


def _identity_of_data(options: Keywords) -> tuple[Any, ...]:
    ids = [np.asarray(options.get(name, []), np.uint64) for name in ["record_ids", "owners"]]
    digests = [hashlib.sha256(each.tobytes()).digest() for each in ids]
    return *digests, options.get("data_fingerprint")


class Mechanism:
    """Each rank clips its share of the records, and releases its share of the coordinates."""

    def __init__(
        self,
        plan: Plan,
        records: int,
        optimizer: torch.optim.Optimizer,
        ranks: Ranks,
        options: Keywords,
    ) -> None:
        self._parameters = trained_parameters(optimizer)
        self._sizes = [parameter.numel() for parameter in self._parameters]
        self._records = records
        self._ranks = ranks
        self._slice = ranks.share_of(sum(self._sizes))
        self._options: dict[str, Any] = {"threads": torch.get_num_threads(), **options}
        self._options["groups"] = _clip_groups(plan, optimizer)
        ranks.require_agreement(
            {
                "plan": plan.hash,
                "data set": (records, _identity_of_data(options)),
                "parameters": (self._sizes, self._options["groups"]),
            }
        )
        self._spent_before = options["ledger"].to_json() if "ledger" in options else None
        self._name = ranks.first_ranks(uuid.uuid4().hex)
        if ranks.count > 1:
            key = options.get("key") or Key()
            secret = ranks.first_ranks(key.to_bytes())
            # The library knows the second use of a key by its object, so one rank keeps that.
            self._options["key"] = key if ranks.rank == 0 else Key.from_bytes(secret)
            self._options |= {"record_range": ranks.share_of(records), "slice": self._slice}
        self.run = Run(plan, records, self._sizes, **self._options)
        self._sums = _sums.sums_for(self._parameters)
        self._release = self._choose_release(warns=True)
        self._slots = np.empty(0, np.int64)
        self._weights: torch.Tensor | None = None
        self._is_in_step = False

    def _choose_release(self, warns: bool) -> _release.Release:
        if isinstance(self._sums, _sums.DeviceSums):
            try:
                return _release.on_gpu(self.run, self._parameters[0].device, self._slice)
            except UnsupportedError as reason:
                if warns:
                    cost = "the noise is added on the CPU, so each step copies a sum there and back"
                    warnings.warn(f"{cost}: {reason}", stacklevel=4)
        return _release.on_cpu(self.run)

    @property
    def is_finished(self) -> bool:
        return not self._is_in_step and self.run.step == self.run.plan.steps

    def next_rows(self, most: int | None) -> list[int]:
        """The examples of the first slots not yet added. Between steps, it begins the next."""
        if not self._is_in_step:
            self._slots = self.run.next_batch()
            self._is_in_step = True
        examples = self._slots[:most]
        if self.run.plan.examples_per_slot is not None:
            examples, weights = self.run.slot_examples(len(examples))
            self._weights = torch.from_numpy(weights)
        return list(examples.ravel().tolist())

    def add(self, gradients: _sums.Gradients, examples: int) -> bool:
        """Adds the rows that were last given, and returns whether the step can be released."""
        slots = examples if self._weights is None else len(self._weights)
        if slots > 0:
            if self._weights is not None:
                gradients = _sums.by_person(gradients, self._weights)
            self._sums.add(self.run, gradients)
        self._slots = self._slots[slots:]
        return len(self._slots) == 0

    def release(self) -> None:
        """Puts the private update in each parameter's `grad`."""
        has_doubles = any(parameter.dtype == torch.float64 for parameter in self._parameters)
        update = self._update(np.float64 if has_doubles else np.float32)
        self._is_in_step = False
        for parameter, part in zip(self._parameters, update.split(self._sizes), strict=True):
            parameter.grad = torch.empty_like(parameter).copy_(part.view(parameter.shape))

    def _update(self, dtype: type[np.floating[Any]]) -> torch.Tensor:
        if self._ranks.count == 1 and isinstance(self._sums, _sums.LibrarySums):
            return torch.from_numpy(self.run.release(dtype=dtype))
        vote = torch.tensor([self.run.clip_vote()], dtype=torch.float64)
        self.run.release_clip_vote(self._ranks.add_up(vote).item())
        sums = self._ranks.add_up(self._sums.take(self.run))
        own = slice(self._slice.start, self._slice.stop)
        update = torch.zeros_like(sums, dtype=getattr(torch, dtype.__name__))
        update[own] = self._release(sums[own])
        return self._ranks.add_up(update)

    def state(self) -> dict[str, Any]:
        """In types that `torch.load` reads by default."""
        checkpoint = torch.frombuffer(bytearray(self.run.to_bytes()), dtype=torch.uint8)
        return {"checkpoint": checkpoint, "name": self._name, "spent_before": self._spent_before}

    def resume(self, state: dict[str, Any], step: int | None) -> None:
        saved = state["checkpoint"].cpu().numpy().tobytes()
        checkpoint = Checkpoint.from_bytes(saved, memory_limit=self._options.get("memory_limit"))
        step = checkpoint.step if step is None else step
        if self.run.step > 0:
            raise OutOfOrderError(
                "this run has already begun or been resumed, and loading a state would forget what "
                "it has spent: load the state once, straight after make_private"
            )
        before = Ledger.from_json(state["spent_before"] or Ledger().to_json())
        if self._spent_before and not before._spends_as(Ledger.from_json(self._spent_before)):
            raise InvalidError(
                "ledger is not the one with which the saved run began, and its other entries would "
                "not be counted: resume without it, and spend them in optimizer.ledger()'s result",
                "ledger",
            )
        options = self._options | {"key": None, "ledger": None}  # The checkpoint has both.
        run = Run.resume(checkpoint, step, self.run.plan, self._records, self._sizes, **options)
        self._ranks.require_agreement({"run to resume": state["name"], "step to resume at": step})
        self.run, self._name = run, state["name"]
        self._spent_before = state["spent_before"]
        self._release = self._choose_release(warns=False)
