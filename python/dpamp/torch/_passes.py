"""Takes the records of a step through the host's loss, in the way that suits each."""

import contextlib
import logging
import math
import operator
import warnings
from collections.abc import Callable, Iterator, Sequence
from typing import Any

import numpy as np
import torch

from ..errors import InvalidError, OutOfOrderError, UnsupportedError
from . import _sums, _ways
from ._gradients import Gradient, SlotGradient
from ._masks import splits_the_model
from ._mechanism import Mechanism, Step
from ._model import Model
from ._records import Records
from ._slot import Slot
from ._snapshot import Snapshot
from ._together import KeepsFactors, together
from ._trees import map_leaves
from ._ways import Way

MANY_SHAPES = 12

_log = logging.getLogger("dpamp.torch")


class Passes:
    def __init__(
        self,
        model: Model,
        records: Records,
        mechanism: Mechanism,
        loss: Callable[..., torch.Tensor],
        way: str | None,
        lanes: int | None,
    ) -> None:
        if way not in (None, *_ways.NAMES):
            raise InvalidError(f"way is {way!r}, but must be single, rows or layers", "way")
        if lanes is not None and operator.index(lanes) < 1:
            raise InvalidError(f"micro_batch_size is {lanes}, but must be at least 1")
        self._model, self._records, self._mechanism, self._loss = model, records, mechanism, loss
        self._wanted, self._lanes = way, lanes
        self._plan = plan = mechanism.run.plan
        self._is_split = splits_the_model(plan)
        can_keep = _sums.library_can_read(model) and not self._is_split
        if way == "layers" and not can_keep:
            raise UnsupportedError("the way layers needs the CPU, and a plan with no model split")
        self._keeps: KeepsFactors = _ways.never
        if can_keep and way != "rows":
            self._keeps = _ways.always if way == "layers" else _ways.where_cheaper
        self._modes: list[bool] = []
        self._ways: dict[Any, Way] = {}
        self.unfinished: Step | None = None
        self._has_logged = False

    def _must_hide(self, failure: Exception) -> bool:
        """A party's server could choose weights at which only certain records fail, and read them
        from which requests are refused. No choice of weights exhausts the memory."""
        is_in_step = self._mechanism.is_party and self.unfinished is not None
        is_memory = isinstance(failure, MemoryError | torch.OutOfMemoryError)
        return is_in_step and not is_memory and not self._snapshot.has_refused

    @contextlib.contextmanager
    def _guarded(self) -> Iterator[None]:
        modes = [layer.training for layer in self._model.module.modules()]
        if modes != self._modes:
            self._modes, self._ways = modes, {}
        model = self._model
        with model.sparse_lookups(), model.generators.borrowed(), torch.enable_grad():
            self._snapshot = Snapshot(model.module)
            model.isolate()
            model.clear_gradients()
            try:
                yield
            finally:
                model.rejoin()
                model.clear_gradients()
                self._snapshot.after_step()

    def rehearse(self) -> Way:
        """Refuses what cannot work, before a step is spent. Gives the stand-in's way."""
        examples = self._plan.examples_per_slot or 1
        mask = np.ones(self._plan.parts, np.bool_)

        def stand_in() -> Slot:
            return self._slot(self._records.stand_in(examples), np.ones(examples) / examples, mask)

        slot = stand_in()
        with self._guarded():
            way = self._way_of(slot, slot.shapes())
            gradients = self._alone(slot, 1)[1]
            if self._model.strays:
                self._alone(stand_in(), 1)
        if not any(each.tensors() for each in gradients):
            raise InvalidError(
                "the loss of the stand-in record depends on no trained parameter", "loss"
            )
        return way

    def _slot(self, batches: list[Any], weights: Any, mask: Any) -> Slot:
        slot = Slot(
            batches,
            [torch.from_numpy(weights)] if self._plan.examples_per_slot else [],
            [torch.from_numpy(mask)] if self._is_split else [],
        )
        device = self._model.device
        if device.type != "cpu":
            slot = map_leaves(lambda x: x.to(device) if torch.is_tensor(x) else x, slot)
        return slot

    def _loss_of(self, batch: Any, slot: Slot) -> torch.Tensor:
        torch.clear_autocast_cache()  # An autocast around the loop would keep old weights.
        loss = self._loss(self._model.module, batch, *slot.mask)
        if not torch.is_tensor(loss) or loss.numel() != 1 or not loss.is_floating_point():
            what = f"{loss.dtype} {tuple(loss.shape)}" if torch.is_tensor(loss) else type(loss)
            raise InvalidError(
                f"the loss must be a tensor of one real number, and not {what}", "loss"
            )
        return loss.reshape(())

    def _alone(self, slot: Slot, seed: int) -> tuple[float, list[Gradient]]:
        total, value = SlotGradient(len(self._model.parameters)), 0.0
        weights = slot.weights[0].tolist() if slot.weights else [1]
        self._model.generators.seed(seed)
        try:
            for batch, weight in zip(slot.batches, weights, strict=True):
                loss = self._loss_of(batch, slot)
                if loss.requires_grad:
                    self._model.backward(loss)
                total.add(self._model.take_gradients(), weight)
                value += weight * loss.item()
        finally:
            self._model.take_gradients()
            self._snapshot.after_pass()
        return value, total.gradients

    def _together(
        self,
        like: Slot,
        stacked: Sequence[torch.Tensor],
        keeps: KeepsFactors,
        seeds: Sequence[int] = (),
    ) -> _ways.Outcome:
        def loss_of(tensors: Sequence[torch.Tensor]) -> torch.Tensor:
            slot = like.filled(tensors)
            losses = [self._loss_of(batch, slot) for batch in slot.batches]
            return (torch.stack(losses) * slot.weights[0]).sum() if slot.weights else losses[0]

        try:
            return together(self._model, loss_of, stacked, keeps, seeds)
        finally:
            self._snapshot.after_pass()

    def _is_common(self, slot: Slot) -> bool:
        """Whether many records are likely to share these shapes. A pass for few is mostly waste."""
        tokens = slot.tokens()
        if self._records.is_tensors or tokens == 1:
            return self._records.has_default_collate
        return tokens.bit_count() == 1

    def _choose(self, slot: Slot) -> Way:
        """It raises the reason to go one at a time."""
        model, plan, lanes = self._model, self._plan, self._lanes
        if model.sharded or model.is_compiled():
            raise UnsupportedError("the model is sharded or compiled")
        if lanes is None and self._wanted is None and not self._is_common(slot):
            raise UnsupportedError("few records may share these shapes: set micro_batch_size")
        blank = [_ways.blank_like(each) for each in slot.tensors()]

        def run(stacked: Sequence[torch.Tensor], keeps: KeepsFactors) -> _ways.Outcome:
            return self._together(slot, stacked, keeps)

        if lanes is None:
            batch = ((plan.batch_size or 64) + (plan.dummies or 0)) / self._mechanism.ranks.count
            fit = _ways.records_that_fit(run, blank, self._keeps, list(model.module.parameters()))
            if self._wanted is None and min(fit, batch) < _ways.LEAST_TOGETHER:
                raise UnsupportedError("the records are long, or the batches are small")
            lanes = _ways.cheapest_size(fit, batch, plan.rate)
        return _ways.try_together(
            run,
            lambda: self._alone(slot.filled(blank), 1)[1],
            blank,
            self._keeps,
            lanes,
            model.parameters,
        )

    def _way_of(self, slot: Slot, shapes: tuple[Any, ...] | None) -> Way:
        if self._wanted == "single" or (self._wanted is None and self._lanes == 1):
            return Way("single", reason="it was asked for")
        if shapes not in self._ways:
            try:
                if shapes is None:
                    raise UnsupportedError("the batch holds something other than plain tensors")
                self._ways[shapes] = self._choose(slot)
            except Exception as failure:
                if self._wanted is not None and not self._must_hide(failure):
                    message = f"the way {self._wanted} does not apply: {failure}"
                    raise UnsupportedError(message, "way") from failure
                self._ways[shapes] = Way("single", reason=str(failure).partition("\n")[0])
            if sum(way.records > 1 for way in self._ways.values()) == MANY_SHAPES:
                advice = 'pad them to a few shapes, or pass way="single"'
                warnings.warn(
                    f"the records have many shapes, which is slow: {advice}", stacklevel=2
                )
        return self._ways[shapes]

    def _add_in_halves(
        self, step: Step, like: Slot, slots: Sequence[int], stacked: Sequence[torch.Tensor]
    ) -> None:
        """After a pass has failed. Only a record that fails by itself leaves the pass, and the pass
        keeps its size, so that the others keep their bits."""
        middle = (len(slots) + 1) // 2
        for half in filter(None, [range(middle), range(middle, len(slots))]):
            lanes = [half[lane % len(half)] for lane in range(len(stacked[0]))]
            own, rows = [slots[lane] for lane in half], [each[lanes] for each in stacked]
            seeds = [step.seeds[slots[lane]] for lane in lanes]
            try:
                losses, gradients = self._together(like, rows, self._keeps, seeds)
            except Exception as failure:
                if not self._must_hide(failure):
                    raise
            else:
                self._mechanism.add(step, own, gradients, losses.double().cpu().numpy())
                continue
            rows = [each[lanes] for each in stacked]  # The loss may have written to them.
            if len(own) > 1:
                self._add_in_halves(step, like, own, rows)
            else:
                self._add_alone(step, like.filled([each[0] for each in rows]), own[0])

    def _add_together(
        self, step: Step, like: Slot, slots: Sequence[int], stacked: Sequence[torch.Tensor]
    ) -> None:
        shapes, seeds = like.shapes(), [step.seeds[number] for number in slots]
        if self._ways[shapes].records > 1:
            rows = [each.clone() for each in stacked] if self._mechanism.is_party else stacked
            try:
                losses, gradients = self._together(like, rows, self._keeps, seeds)
            except Exception as failure:
                if self._must_hide(failure):
                    self._add_in_halves(step, like, slots, stacked)
                    return
                # The loss may do something new from this step on. Only the blank record may say so.
                del self._ways[shapes]
                if self._way_of(like, shapes).records > 1:
                    failure.add_note('This was a pass under vmap, which way="single" avoids.')
                    raise
            else:
                self._mechanism.add(step, slots, gradients, losses.double().cpu().numpy())
                return
        for lane, number in enumerate(slots):
            self._add_alone(step, like.filled([each[lane].clone() for each in stacked]), number)

    def _add_alone(self, step: Step, slot: Slot, number: int) -> None:
        try:
            loss, gradients = self._alone(slot, step.seeds[number])
        except Exception as failure:
            if not self._must_hide(failure):
                raise
            if not self._has_logged:
                _log.exception("each record for which the loss fails adds nothing to this step")
            self._has_logged = True
            loss, gradients = math.nan, [Gradient() for _ in self._model.parameters]
        self._mechanism.add(step, [number], gradients, [loss])

    def _add_from_tensors(self, step: Step) -> bool:
        """Reads each pass's records at once, if the data set is tensors and they go together."""
        records = self._records
        if not records.is_tensors or self._is_split or self._plan.examples_per_slot:
            return False
        like = self._slot([records.blank()], None, None)
        lanes = self._way_of(like, like.shapes()).records
        if lanes == 1 or len(records.dataset) == 0:
            return False
        waiting = step.waiting()
        indices = torch.from_numpy(np.pad(step.examples[waiting, 0], (0, -len(waiting) % lanes)))
        for first in range(0, len(waiting), lanes):
            stacked = records.stacked(indices[first : first + lanes])
            slots = waiting[first : first + lanes]
            self._add_together(step, like, slots, [each.to(self._model.device) for each in stacked])
        return True

    def _add_from_records(self, step: Step) -> None:
        waiting: dict[Any, dict[int, Slot]] = {}

        def flush(shapes: Any) -> None:
            group = waiting.pop(shapes)
            rows = [each.tensors() for each in group.values()]
            rows += rows[:1] * (self._ways[shapes].records - len(rows))
            stacked = [torch.stack(column) for column in zip(*rows, strict=True)]
            self._add_together(step, group[min(group)], list(group), stacked)

        for number, batches in zip(
            step.waiting(), self._records.read(step.requests()), strict=True
        ):
            mask = step.mask(number) if self._is_split else None
            slot = self._slot(batches, step.weights[number], mask)
            shapes = slot.shapes()
            lanes = self._way_of(slot, shapes).records
            if lanes == 1:
                self._add_alone(step, slot, number)
            else:
                # The data set or `collate_fn` may write the next record into the same memory.
                own = slot.filled([each.clone() for each in slot.tensors()])
                waiting.setdefault(shapes, {})[number] = own
                if len(waiting[shapes]) == lanes:
                    flush(shapes)
        for shapes in list(waiting):
            flush(shapes)

    def accumulate(self) -> None:
        if self._snapshot.has_refused:
            raise OutOfOrderError("a pass changed the model, so the run cannot go on")
        if self._mechanism.is_party and self.unfinished is None:
            # A server's weights can decide a way, and a record the step at which it is decided.
            self._ways = {}
        step = self.unfinished = self.unfinished or self._mechanism.begin_step()
        self._has_logged = False
        with self._guarded():
            if not self._add_from_tensors(step):
                self._add_from_records(step)
        self.unfinished = None
