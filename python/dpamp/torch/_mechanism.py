"""A run over a model's parameters, on every rank."""

import hashlib
import itertools
import uuid
import warnings
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, TypedDict

import numpy as np
import torch
from numpy.typing import ArrayLike, NDArray

from .. import DUMMY, _c
from .._keywords import Keywords
from ..errors import InvalidError, OutOfOrderError, UnsupportedError
from ..key import Key
from ..ledger import Ledger
from ..party import Party
from ..plan import Plan
from ..run import Checkpoint, Run
from . import _release, _sums
from ._fingerprint import fingerprint
from ._gradients import Gradient
from ._masks import mask_of
from ._model import Model, is_trained
from ._ranks import Ranks
from ._records import Request

UNKNOWN_ORDER = (
    "the records hold no steady number, text or tensor by which to check their order, so this run "
    "cannot be saved: start it with data_fingerprint=, any bytes that name the data in its order"
)


class TrainingOptions(TypedDict, total=False):
    """As in `dpamp.RunOptions`. `threads` defaults to PyTorch's.

    With a `party`, a step sets no `grad`. It stores a message, which `run.message(step)` gives. A
    record for which the loss raises an exception then adds nothing, and that is logged.
    """

    key: Key | None
    record_ids: ArrayLike | None
    owners: ArrayLike | None
    data_fingerprint: bytes | None
    ledger: Ledger | None
    party: Party | None
    threads: int | None
    memory_limit: int | None


@dataclass
class Step:
    """This rank's slots: a row of examples and their weights for each.

    Only the first `count` are the run's. The others fill up, so that every rank makes its passes.
    """

    run: Run
    count: int
    examples: NDArray[np.int64]
    weights: NDArray[np.float64]
    seeds: list[int]
    is_added: NDArray[np.bool_]

    def mask(self, slot: int) -> NDArray[np.bool_]:
        if slot >= self.count:
            return np.ones(self.run.plan.parts, np.bool_)
        return mask_of(self.run, slot)

    def waiting(self) -> list[int]:
        return list(np.flatnonzero(~self.is_added).tolist())

    def requests(self) -> list[Request]:
        """Of the slots that are waiting."""
        return [(self.examples[slot].tolist(), self.seeds[slot]) for slot in self.waiting()]


def _clip_groups(plan: Plan, optimizer: torch.optim.Optimizer) -> list[int] | None:
    if plan.clip_groups is None:
        return None
    groups = optimizer.param_groups
    if len(groups) != len(plan.clip_groups):
        raise InvalidError(
            f"the plan clips {len(plan.clip_groups)} groups, so the optimizer must have that many "
            f"parameter groups, and not {len(groups)}"
        )
    return [i for i, group in enumerate(groups) for each in group["params"] if is_trained(each)]


def _identity_of_data(options: Keywords) -> tuple[Any, ...]:
    ids = [np.asarray(options.get(name, []), np.uint64) for name in ["record_ids", "owners"]]
    digests = [hashlib.sha256(each.tobytes()).digest() for each in ids]
    return *digests, options.get("data_fingerprint")


class Mechanism:
    """Each rank clips its share of the records, and releases its share of the coordinates."""

    def __init__(self, model: Model, dataset: Any, plan: Plan, options: Keywords) -> None:
        if "ledger" not in options and model.was_trained_by_a_run():
            warnings.warn(
                "an earlier run trained this model, and the new run's ledger will not count it: "
                "pass that run's ledger() as ledger, or dpamp.Ledger() if it used other data",
                stacklevel=3,
            )
        self._model = model
        self._sizes = model.sizes
        self._records = len(dataset)
        self.is_party = "party" in options
        self.ranks = ranks = Ranks(model)
        self._options: dict[str, Any] = {"threads": torch.get_num_threads(), **options}
        self._options["groups"] = _clip_groups(plan, model.optimizer)
        if not options.keys() & {"record_ids", "data_fingerprint"}:
            self._options["data_fingerprint"] = fingerprint(dataset)
        names = ["record_ids", "owners", "data_fingerprint"]
        self._can_resume = plan.schedule == "poisson" or any(
            self._options.get(name) is not None for name in names
        )
        if not self._can_resume:
            warnings.warn(UNKNOWN_ORDER, stacklevel=3)
        ranks.require_agreement(
            {
                "plan": plan.hash,
                "data set": (self._records, _identity_of_data(self._options)),
                "parameters": (self._sizes, self._options["groups"]),
            }
        )
        self._spent_before = options["ledger"].to_json() if "ledger" in options else None
        self._name = self._history = ranks.gather(uuid.uuid4().hex)[0]
        if ranks.count > 1:
            self._options["key"] = self._shared(options.get("key") or Key())
            self._options["record_range"] = ranks.share_of(self._records)
            self._options["slice"] = ranks.share_of(sum(self._sizes))
        self.loss: float | None = None
        self._adopt(Run(plan, self._records, self._sizes, **self._options), warns=True)

    def _shared(self, key: Key) -> Key:
        """The first rank's. The library knows a key's second use, and its seed, by its object."""
        secret = self.ranks.gather(key.to_bytes())[0]
        return key if secret == key.to_bytes() else Key.from_bytes(secret)

    def _adopt(self, run: Run, warns: bool) -> None:
        self.run = run
        self._has_loss = run.plan.setting("loss_bound") is not None
        kind = _sums.LibrarySums if _sums.library_can_read(self._model) else _sums.DeviceSums
        self._sums = kind(run, self._model, self.ranks)
        self._release = _release.on_cpu(run)
        if self._model.device.type != "cpu" and not self.is_party:
            try:
                self._release = _release.on_gpu(run, self._model.device)
            except UnsupportedError as reason:
                if warns:
                    cost = "the noise is added on the CPU, so each step copies a sum there and back"
                    warnings.warn(f"{cost}: {reason}", stacklevel=4)

    def begin_step(self, least_slots: int = 0) -> Step:
        self._model.check()
        slots = self.run.next_batch()
        self._model.clear_gradients()
        examples, weights = slots[:, None], np.ones((len(slots), 1))
        if self.run.plan.examples_per_slot is not None:
            examples, weights = self.run.slot_examples(len(slots))
            # A person's own example fills up, since the stand-in is someone else's.
            examples = np.where(examples == DUMMY, examples[:, :1], examples)
        if self._model.sharded:  # Each pass gathers the parameters from all ranks.
            least_slots = max(least_slots, *self.ranks.gather(len(slots)))
        if least_slots > len(slots):
            filling = (0, least_slots - len(slots)), (0, 0)
            examples = np.pad(examples, filling, constant_values=DUMMY)
            weights = np.pad(weights, filling)
        seeds = self.run.slot_seeds(0, len(slots)).tolist() + [1] * (len(examples) - len(slots))
        return Step(self.run, len(slots), examples, weights, seeds, np.zeros(len(seeds), np.bool_))

    def add(
        self, step: Step, slots: Sequence[int], gradients: Sequence[Gradient], losses: ArrayLike
    ) -> None:
        """Adds the first records of one pass. `slots` are theirs, in rising order."""
        used = np.asarray(slots)
        step.is_added[used] = True
        used = used[used < step.count]
        edges = [0, *(np.flatnonzero(used[1:] != used[:-1] + 1) + 1).tolist(), len(used)]
        for start, stop in itertools.pairwise(edges):
            span = range(used[start], used[stop - 1] + 1) if stop else range(0)
            self._sums.add(span, [each[start:stop] for each in gradients])
            if self._has_loss and span:
                values = np.array(losses, np.float64)[start:stop]
                _c.run_accumulate_losses(self.run._handle, span.start, len(span), values)

    def release(self) -> None:
        """Puts the private update in each parameter's `grad`."""
        run, ranks, model = self.run, self.ranks, self._model
        if self.is_party:
            totals = torch.cat([each.cpu() for each in self._sums.totals()])
            run.release_message(whole_sums=totals.numpy())
            return
        if run.plan.clip_quantile is not None:
            run.release_clip_vote(sum(ranks.gather(run.clip_vote())))
        if self._has_loss:
            self.loss = run.release_loss(sum(ranks.gather(run.loss_sum())))
        model.clear_gradients()
        own = ranks.own_pieces
        updates = [
            torch.empty(each.size, dtype=model.parameters[each.tensor].dtype, device=model.device)
            for each in own
        ]
        firsts = [piece.first for piece in own]
        self._release(list(zip(firsts, self._sums.totals(), updates, strict=True)))
        for tensor, pieces in itertools.groupby(ranks.pieces, lambda piece: piece.tensor):
            parts, dtype = [], model.parameters[tensor].dtype
            for piece in pieces:
                if piece.owner == ranks.rank:
                    parts.append(updates.pop(0))
                else:
                    parts.append(torch.empty(piece.size, dtype=dtype, device=model.device))
                ranks.broadcast(parts[-1], piece.owner)
            model.set_gradient(tensor, parts[0] if len(parts) == 1 else torch.cat(parts))
        model.note_training()

    def state(self) -> dict[str, Any]:
        """In types that `torch.load` reads by default."""
        if not self._can_resume:
            raise InvalidError(UNKNOWN_ORDER, "data_fingerprint")
        return {
            "checkpoint": torch.frombuffer(bytearray(self.run.to_bytes()), dtype=torch.uint8),
            "name": self._name,
            "history": self._history,
            "step": self.run.step,
            "spent_before": self._spent_before,
        }

    def resume(self, state: dict[str, Any], step: int | None) -> None:
        if "checkpoint" not in state:
            raise InvalidError("the state holds no run: it must come from this class's state_dict")
        saved = state["checkpoint"].cpu().numpy().tobytes()
        checkpoint = Checkpoint.from_bytes(saved, memory_limit=self._options.get("memory_limit"))
        if self.run.step > 0:
            raise OutOfOrderError(
                "this run has already begun or been resumed, and loading a state would forget what "
                "it has spent: load the state once, before the first step"
            )
        before = Ledger.from_json(state["spent_before"] or Ledger().to_json())
        if self._spent_before and not before._spends_as(Ledger.from_json(self._spent_before)):
            raise InvalidError(
                "ledger is not the one with which the saved run began, and its other entries would "
                "not be counted: resume without it, and spend them in the result of ledger()",
                "ledger",
            )
        self.ranks.require_agreement(
            {
                "run to resume": (state["name"], state.get("history")),
                "step to resume at": (checkpoint.step, step),
            }
        )
        options = self._options | {"key": None, "ledger": None}  # The checkpoint has both.
        if step is None:
            options["fresh_key"] = self._shared(Key())
        run = Run.resume(checkpoint, step, self.run.plan, self._records, self._sizes, **options)
        self._adopt(run, warns=False)
        self._name, self._spent_before = state["name"], state["spent_before"]
        # Two runs that go on from one state have one name, but not one noise.
        self._history = self.ranks.gather(uuid.uuid4().hex)[0]
