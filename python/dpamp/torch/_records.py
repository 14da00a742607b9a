"""Reads the records of a step, each alone and with its own randomness."""

import copy
import operator
from collections.abc import Callable, Iterator, Sequence
from typing import Any, TypeAlias

import torch
from torch.utils.data import DataLoader, Dataset, IterableDataset, TensorDataset, default_collate

from .. import DUMMY
from ..errors import InvalidError
from ._generators import Generators

Collate: TypeAlias = Callable[[list[Any]], Any]
Request: TypeAlias = tuple[Sequence[int], int]
"""A slot's examples, and its seed. Reading takes the seed before it, and the passes those after."""


class _Slots(Dataset[list[Any]]):
    def __init__(
        self, dataset: Any, collate: Collate, stand_in: Any, generators: Generators
    ) -> None:
        self._dataset, self._collate, self._stand_in = dataset, collate, stand_in
        self._generators = generators

    def __getitem__(self, request: Request) -> list[Any]:
        examples, seed = request
        is_worker = torch.utils.data.get_worker_info() is not None
        (Generators() if is_worker else self._generators).seed(seed - 1)
        records = [
            copy.deepcopy(self._stand_in) if index == DUMMY else self._dataset[index]
            for index in examples
        ]
        return [self._collate([record]) for record in records]


def _unchanged(batches: Any) -> Any:
    return batches


class Records:
    """A data set, and the record that stands in for dummies."""

    def __init__(
        self, dataset: Any, collate: Collate, dummy: Any, workers: int, generators: Generators
    ) -> None:
        if isinstance(dataset, DataLoader | IterableDataset) or not hasattr(dataset, "__len__"):
            raise TypeError(
                "the run draws the batches, so it needs a data set that is read by index"
            )
        if operator.index(workers) < 0:
            raise InvalidError(f"num_workers is {workers}, but must be at least 0", "num_workers")
        if dummy is None and len(dataset) == 0:
            raise InvalidError("the data set is empty, so dummy is needed", "dummy")
        self.dataset = dataset
        self.has_default_collate = collate is default_collate
        self.is_tensors = self.has_default_collate and type(dataset) in (
            torch.Tensor,
            TensorDataset,
        )
        self._generators = generators
        with generators.borrowed():
            stand_in = dataset[0] if dummy is None else dummy
        self._slots = _Slots(dataset, collate, stand_in, generators)
        self._requests: list[Request] = []
        self._workers = workers and DataLoader(
            self._slots,
            batch_size=None,
            sampler=self._requests,
            num_workers=workers,
            collate_fn=_unchanged,
            generator=torch.Generator(),
            persistent_workers=True,
        )

    def stand_in(self, examples: int) -> list[Any]:
        with self._generators.borrowed():
            return self._slots[[DUMMY] * examples, 1]

    def read(self, requests: list[Request]) -> Iterator[list[Any]]:
        """For each slot, a batch of one for each of its examples. It seeds the generators."""
        if not isinstance(self._workers, DataLoader):
            return map(self._slots.__getitem__, requests)
        self._requests[:] = requests
        return iter(self._workers)

    def _columns(self) -> Sequence[torch.Tensor]:
        return [self.dataset] if torch.is_tensor(self.dataset) else self.dataset.tensors

    def blank(self) -> Any:
        """If `is_tensors`: a batch of one, of zeros."""
        zeros = [each.new_zeros(1, *each.shape[1:]) for each in self._columns()]
        return zeros[0] if torch.is_tensor(self.dataset) else zeros

    def stacked(self, indices: torch.Tensor) -> list[torch.Tensor]:
        """If `is_tensors`: the batches of one, along a new axis. Record 0 serves for dummies."""
        indices = indices.clamp(min=0)
        return [each.index_select(0, indices.to(each.device))[:, None] for each in self._columns()]

    def close(self) -> None:
        """Ends the worker processes."""
        self._workers = 0
