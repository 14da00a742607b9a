"""One private training run: for each step, a batch, its clipped sum, and that sum's release."""

import ctypes
import math
from collections.abc import Sequence
from typing import Any, Self, TypedDict, Unpack

import numpy as np
from numpy.typing import ArrayLike, DTypeLike, NDArray

from . import _arrays, _c, _foreign
from ._keywords import Keywords, given
from .errors import InvalidError
from .key import Key
from .ledger import Ledger
from .party import Party
from .plan import Path, Plan
from .resources import silent_context


class RunOptions(TypedDict, total=False):
    """The settings of a run that are not in its plan.

    `key` is for the ranks of one run to share; by default the run draws its own. `record_range` and
    `slice` are the records that this rank trains on, and the coordinates that it releases.
    `record_ids` are stable ids, and `data_fingerprint` names the data set in its order: a resumed
    run must be given the same. `trust_data_order` vouches for the order of a run that had neither.
    `physical_size` fills each batch with dummies to a multiple of it.
    `ledger` is what was spent before the run. `groups` has each tensor's group, if the plan clips
    by group. `owners` has an id for each example's owner, if the plan protects people.
    `party` makes it one party's run, which starts at the first step that has no message.
    """

    key: Key | None
    groups: Sequence[int] | None
    record_range: range | None
    slice: range | None
    record_ids: ArrayLike | None
    owners: ArrayLike | None
    data_fingerprint: bytes | None
    trust_data_order: bool | None
    physical_size: int | None
    ledger: Ledger | None
    party: Party | None
    threads: int | None
    memory_limit: int | None


def _extent(name: str, indices: range) -> tuple[int, int]:
    if not isinstance(indices, range) or indices.step != 1:
        raise TypeError(f"{name} must be a range of consecutive indices")
    return indices.start, len(indices)


def _sizes_of(parameters: int | Sequence[int]) -> list[int]:
    return list(_arrays.counts("parameters", np.atleast_1d(parameters)).tolist())


def _options_for(sizes: list[int], keywords: Keywords) -> _c.RunOptions:
    options = _c.run_options_create()
    groups = keywords.get("groups", [0] * len(sizes))
    if len(groups) != len(sizes):
        raise InvalidError(f"there are {len(groups)} groups, but {len(sizes)} tensors", "groups")
    for size, group in zip(sizes, groups, strict=True):
        _c.run_options_add_tensor(options, size, group)
    _c.run_options_set_context(options, silent_context(keywords))
    if "key" in keywords:
        _c.run_options_set_key(options, keywords["key"]._handle)
    if "record_range" in keywords:
        _c.run_options_set_record_range(options, *_extent("record_range", keywords["record_range"]))
    if "slice" in keywords:
        _c.run_options_set_slice(options, *_extent("slice", keywords["slice"]))
    if "record_ids" in keywords:
        ids = _arrays.counts("record_ids", keywords["record_ids"])
        _c.run_options_set_record_ids(options, ids, len(ids))
    if "owners" in keywords:
        owners = _arrays.counts("owners", keywords["owners"])
        _c.run_options_set_owners(options, owners, len(owners))
    if "data_fingerprint" in keywords:
        fingerprint = np.frombuffer(keywords["data_fingerprint"], np.uint8)
        _c.run_options_set_data_fingerprint(options, fingerprint, len(fingerprint))
    if keywords.get("trust_data_order"):
        _c.run_options_trust_data_order(options)
    if "physical_size" in keywords:
        _c.run_options_set_physical_size(options, keywords["physical_size"])
    if "ledger" in keywords:
        _c.run_options_set_spent(options, keywords["ledger"]._handle)
    return options


class Run:
    """A run over `records` records, the true number, for a model of `parameters` parameters.

    `parameters` may also list the sizes of the model's tensors, in which a tied weight counts once.
    A step is `next_batch`, then `accumulate` on each slot once, then `release` on each coordinate
    once. Anything else raises `OutOfOrderError`. Only what is released may be made public.

    A party ends a step with `release_message` instead, and sends the server its `message`.
    """

    _party: _c.Party | None = None

    def __init__(
        self,
        plan: Plan,
        records: int,
        parameters: int | Sequence[int],
        **options: Unpack[RunOptions],
    ) -> None:
        keywords, sizes = given(options, RunOptions), _sizes_of(parameters)
        rest = records, sum(sizes), _options_for(sizes, keywords)
        if "party" in keywords:
            self._party = keywords["party"]._open(plan, *rest)
            handle = _c.party_run(self._party)
            handle.lock = self._party.lock
        else:
            handle = _c.run_create(plan._handle, *rest)
        self._start(handle, plan, sizes, keywords)

    def _start(self, handle: _c.Run, plan: Plan, sizes: list[int], keywords: Keywords) -> None:
        self._handle = handle
        self._sizes = sizes
        self._slice: range = keywords.get("slice", range(sum(sizes)))
        self._next_slot = self._next_loss = 0
        self.plan = plan

    @classmethod
    def resume(
        cls,
        checkpoint: "Checkpoint",
        step: int | None,
        plan: Plan,
        records: int,
        parameters: int | Sequence[int],
        *,
        fresh_key: Key | None = None,
        **options: Unpack[RunOptions],
    ) -> Self:
        """With a `step` of None, goes on from the checkpoint's with noise from a fresh key.

        Ranks pass one new `fresh_key` that they share. A caller that knows the first step of which
        nothing was ever released to anyone may give it instead, and gets the saved run's noise.
        Steps from the checkpoint's up to it are skipped, and count as spent.
        """
        keywords, sizes = given(options, RunOptions), _sizes_of(parameters)
        if "party" in keywords:
            raise InvalidError("a party resumes from its own file, and no checkpoint", "party")
        rest = (plan._handle, records, sum(sizes), _options_for(sizes, keywords))
        if step is None:
            key = None if fresh_key is None else fresh_key._handle
            handle = _c.checkpoint_continue(checkpoint._handle, key, *rest)
        elif fresh_key is None:
            handle = _c.checkpoint_resume(checkpoint._handle, step, *rest)
        else:
            raise InvalidError("a resume that is given its step takes no fresh_key", "fresh_key")
        run = cls.__new__(cls)
        run._start(handle, plan, sizes, keywords)
        return run

    @property
    def step(self) -> int:
        """The number of steps begun, which is the index of the next batch."""
        return _c.run_step(self._handle)

    @property
    def clip_norm(self) -> float:
        """The clip norm of the present step. It may be published."""
        return _c.run_clip_norm(self._handle)

    @property
    def non_finite(self) -> int:
        """How many gradients held NaN or infinity. It has no noise, and is only for debugging."""
        return _c.run_non_finite(self._handle)

    @property
    def sum_dtype(self) -> np.dtype[np.signedinteger[Any]]:
        """The type of the whole numbers in which clipped gradients are added: int32 or int64."""
        return np.dtype(np.int32 if _c.run_sum_type(self._handle) == _c.Type.INT32 else np.int64)

    @property
    def sum_unit(self) -> float:
        """What one of those whole numbers stands for. It is a power of two."""
        return _c.run_sum_unit(self._handle)

    def next_batch(self) -> NDArray[np.int64]:
        """Begins the next step, and gives its slots: each a record's index, or `DUMMY`."""
        count = np.zeros(1, np.uint64)
        with self._handle.lock:
            address = _c.run_next_batch(self._handle, count)
            self._next_slot = self._next_loss = 0
            return _foreign.view(address, int(count[0]), np.int64).copy()

    def slot_examples(self, count: int) -> tuple[NDArray[np.int64], _arrays.Reals]:
        """If the plan samples people: the examples and weights of the next `count` slots.

        Each has a row for each slot, which is filled up with `DUMMY` at weight 0. A slot's gradient
        is the weighted sum of its examples'.
        """
        shape = (count, self.plan.examples_per_slot or 0)
        examples, weights = np.zeros(shape, np.int64), np.zeros(shape)
        _c.run_slot_examples(self._handle, self._next_slot, count, examples, weights)
        return examples, weights

    def slot_seeds(self, first: int, count: int) -> NDArray[np.uint64]:
        """A secret seed for each slot's dropout and augmentation, which no other record changes."""
        seeds = np.zeros(count, np.uint64)
        _c.run_slot_seeds(self._handle, first, count, seeds)
        return seeds

    def submodel(self, slot: int) -> int:
        """The submodel that a slot trains in this step."""
        submodel = np.zeros(1, np.uint64)
        _c.run_submodel(self._handle, slot, submodel)
        return int(submodel[0])

    def dropout_mask(self, slot: int) -> NDArray[np.bool_]:
        """Whether a slot keeps each of the plan's dropout units in this step."""
        kept = np.zeros(self.plan.parts, np.uint8)
        _c.run_dropout_mask(self._handle, slot, kept, len(kept))
        return kept.astype(np.bool_)

    def accumulate(self, *gradients: ArrayLike | None) -> None:
        """Clips and adds the gradients of the next slots. A dummy's adds zero.

        It takes an array for each tensor, whose first axis is the slot, or None for zeros.
        """
        if len(gradients) != len(self._sizes):
            counts = f"{len(gradients)} arrays of gradients, but {len(self._sizes)} tensors"
            raise InvalidError(f"there are {counts}", "gradients")
        arrays = [None if rows is None else np.ascontiguousarray(rows) for rows in gradients]
        slots = next((len(rows) for rows in arrays if rows is not None), None)
        if slots is None:
            raise InvalidError("some tensor must have gradients, to count the slots", "gradients")
        listed = _c.gradients_create(self._handle)
        for tensor, (rows, size) in enumerate(zip(arrays, self._sizes, strict=True)):
            if rows is None:
                _c.gradients_set_zero(listed, tensor)
            elif len(rows) == slots and math.prod(rows.shape[1:]) == size:
                kind = _arrays.type_of("gradients", rows.dtype)
                _c.gradients_set_rows(listed, tensor, kind, rows, size)
            else:
                shapes = f"the shape {rows.shape}, but must be {slots} rows of {size}"
                raise InvalidError(f"tensor {tensor}'s gradients have {shapes}", "gradients")
        _c.run_accumulate(self._handle, self._next_slot, slots, listed)
        self._next_slot += slots

    def _norms(self, given_norms: ArrayLike) -> _arrays.Reals:
        norms = np.ascontiguousarray(given_norms, np.float64)
        if norms.ndim != 2 or len(norms) != len(self._sizes):
            shapes = f"the shape {norms.shape}, but must be ({len(self._sizes)}, slots)"
            raise InvalidError(f"norms have {shapes}", "norms")
        return norms

    def whole_factors(self, norms: ArrayLike) -> NDArray[np.float32]:
        """As `clip_factors`, for a caller that keeps the sum in whole numbers of `sum_dtype`.

        It rounds each product with a gradient to float32, truncates it toward zero, and adds it.
        """
        norms = self._norms(norms)
        factors = np.zeros(norms.shape, np.float32)
        _c.run_whole_factors(self._handle, self._next_slot, norms.shape[1], norms, factors)
        self._next_slot += norms.shape[1]
        return factors

    def clip_factors(self, norms: ArrayLike, *, dtype: DTypeLike = np.float64) -> NDArray[Any]:
        """In place of `accumulate`, for a caller that sums the gradients itself, in float64.

        `norms[t, i]` is the norm of tensor t's gradient for the i-th of the next slots, computed in
        float64. `dtype` is the narrowest type to which a factor or a product will be rounded. A
        gradient whose factor is 0 must be left out, since it may hold NaN.
        """
        norms = self._norms(norms)
        factors, slots = np.zeros(norms.shape, dtype), norms.shape[1]
        kind = _arrays.type_of("dtype", dtype)
        _c.run_tensor_factors(self._handle, self._next_slot, slots, norms, kind, factors)
        self._next_slot += slots
        return factors

    def clip_vote(self) -> float:
        """For adaptive clipping over ranks: this rank's vote on the clip norm, with no noise."""
        vote = np.zeros(1)
        _c.run_clip_vote(self._handle, vote)
        return float(vote[0])

    def release_clip_vote(self, total: float) -> None:
        """Each rank gives the total of the votes, before it releases a step."""
        _c.run_release_clip_vote(self._handle, total)

    def clipped_sum(self) -> _arrays.Reals:
        """This rank's sum, with no noise, to be added up over the ranks."""
        with self._handle.lock:
            address = _c.run_clipped_sum(self._handle)
            return _foreign.view(address, sum(self._sizes), np.float64).copy()

    def whole_sum(self) -> NDArray[np.signedinteger[Any]]:
        """The same sum in units of `sum_unit`: the run's own array, which the next step reuses."""
        with self._handle.lock:
            size = sum(self._sizes) * self.sum_dtype.itemsize
            memory: Any = (ctypes.c_char * size).from_address(_c.run_whole_sum(self._handle))
            memory.run = self._handle  # The array keeps the run alive.
            return np.frombuffer(memory, self.sum_dtype)

    def release(
        self,
        sums: ArrayLike | None = None,
        *,
        whole_sums: ArrayLike | None = None,
        dtype: DTypeLike = np.float64,
    ) -> NDArray[Any]:
        """The noisy sum over the plan's divisor, for this rank's slice.

        A rank with only some of the records passes its slice's sums over the whole batch: either
        `whole_sums` of `sum_dtype`, or `sums` that were added in float64.
        """
        update = np.empty(len(self._slice), dtype)
        sums_type, values = self._typed_sums(sums, whole_sums)
        if values is not None and values.shape != update.shape:
            raise InvalidError(f"there are {values.size} sums, but must be {len(update)}", "sums")
        first, kind = self._slice.start, _arrays.type_of("dtype", dtype)
        _c.run_release(self._handle, first, len(update), sums_type, values, kind, update)
        return update

    def _as_party(self) -> _c.Party:
        if self._party is None:
            raise InvalidError("only a run that was given a party has messages", "party")
        return self._party

    def release_message(
        self, sums: ArrayLike | None = None, *, whole_sums: ArrayLike | None = None
    ) -> None:
        """A party's `release`: makes the step's message, and stores it with the run's state."""
        sums_type, values = self._typed_sums(sums, whole_sums)
        if values is not None and values.shape != (sum(self._sizes),):
            counts = f"{values.size} sums, but must be {sum(self._sizes)}"
            raise InvalidError(f"there are {counts}", "sums")
        _c.party_release(self._as_party(), sums_type, values)

    def message(self, step: int) -> bytes:
        """A party's last message, if it is that of `step`. It may be sent any number of times."""
        size = np.zeros(1, np.uint64)
        with self._handle.lock:
            address = _c.party_message(self._as_party(), step, size)
            return _foreign.view(address, int(size[0]), np.uint8).tobytes()

    def _typed_sums(
        self, sums: ArrayLike | None, whole_sums: ArrayLike | None
    ) -> tuple[_c.Type, NDArray[Any] | None]:
        if whole_sums is not None:
            values = np.ascontiguousarray(whole_sums)
            if sums is not None or values.dtype != self.sum_dtype:
                wanted = f"{self.sum_dtype}, and take the place of sums"
                raise InvalidError(f"whole_sums must be {wanted}", "whole_sums")
            return _c.Type(_c.run_sum_type(self._handle)), values
        if sums is None:
            return _c.Type.FLOAT64, None
        values = np.ascontiguousarray(sums)
        if values.dtype in _arrays.TYPES:  # The library refuses a type that is too narrow.
            return _arrays.TYPES[values.dtype], values
        return _c.Type.FLOAT64, _arrays.reals("sums", sums)

    def accumulate_losses(self, losses: ArrayLike) -> None:
        """Adds the losses of the next slots. With a `loss_bound`, each slot needs one."""
        values = _arrays.reals("losses", losses)
        _c.run_accumulate_losses(self._handle, self._next_loss, len(values), values)
        self._next_loss += len(values)

    def loss_sum(self) -> float:
        """For a private loss over ranks: this rank's part of the total, with no noise."""
        total = np.zeros(1)
        _c.run_loss_sum(self._handle, total)
        return float(total[0])

    def release_loss(self, total: float | None = None) -> float:
        """The step's mean loss, with noise. Ranks each give the total of their `loss_sum`."""
        loss = np.zeros(1)
        _c.run_release_loss(self._handle, None if total is None else np.array([total], float), loss)
        return float(loss[0])

    def ledger(self) -> Ledger:
        """What was spent before the run, and each step begun."""
        return Ledger._around(_c.run_ledger(self._handle))

    def save(self, path: Path) -> None:
        """Writes a checkpoint, between steps. It holds the key, so only its owner can read it."""
        _c.run_save(self._handle, path)

    def to_bytes(self) -> bytes:
        """A checkpoint, between steps. It holds the key, so it is as secret as the data."""
        size = np.zeros(1, np.uint64)
        _c.run_checkpoint_bytes(self._handle, size)
        checkpoint = np.empty(int(size[0]), np.uint8)
        _c.run_to_buffer(self._handle, checkpoint, len(checkpoint))
        return checkpoint.tobytes()


class Checkpoint:
    """A saved run that has been read and found whole. It resumes one run."""

    def __init__(self, handle: _c.Checkpoint) -> None:
        self._handle = handle

    @classmethod
    def load(cls, path: Path, *, memory_limit: int | None = None) -> Self:
        """Reads what `Run.save` wrote."""
        context = silent_context(given({"memory_limit": memory_limit}, RunOptions))
        return cls(_c.checkpoint_load(context, path))

    @classmethod
    def from_bytes(cls, saved: bytes, *, memory_limit: int | None = None) -> Self:
        """Reads what `Run.to_bytes` gave."""
        context = silent_context(given({"memory_limit": memory_limit}, RunOptions))
        array = np.frombuffer(saved, np.uint8)
        return cls(_c.checkpoint_from_buffer(context, array, len(array)))

    @property
    def plan(self) -> Plan:
        """The saved run's plan."""
        return Plan._around(_c.checkpoint_plan(self._handle))

    @property
    def step(self) -> int:
        """The steps that had been released when it was saved. The run may have released more."""
        return _c.checkpoint_step(self._handle)
