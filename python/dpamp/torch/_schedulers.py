"""A loop sees one record at a time, but a learning rate must not count records."""

import gc
from typing import Any

import torch
from torch.optim.lr_scheduler import LRScheduler

from ..errors import UnsupportedError
from ._snapshot import Attributes


class Schedulers:
    """Undoes each step of a scheduler but the one that follows a batch's last record."""

    def __init__(self, optimizer: torch.optim.Optimizer) -> None:
        self._optimizer = optimizer
        self._found: list[LRScheduler] | None = None

    def _settings(self) -> list[dict[str, Any]]:
        """A rate in a tensor is changed in place."""
        return [
            {k: v.clone() if torch.is_tensor(v) else v for k, v in group.items() if k != "params"}
            for group in self._optimizer.param_groups
        ]

    def before_first_record(self) -> None:
        groups = self._optimizer.param_groups
        # A scheduler leaves this key, but no reference to itself.
        if self._found is None and "initial_lr" in groups[0]:
            everywhere = (each for each in gc.get_objects() if issubclass(type(each), LRScheduler))
            self._found = [
                each
                for each in everywhere
                if getattr(vars(each).get("optimizer"), "param_groups", None) is groups
            ]
        self._attributes = Attributes(self._found or [])
        self._at_start = self._settings()
        self._in_use: str | None = None
        self._steps_each_turn: bool | None = None

    def before_later_record(self) -> None:
        has_stepped = self._attributes.put_back()
        if self._steps_each_turn not in (None, has_stepped):
            raise UnsupportedError(
                "a scheduler is stepped in only some turns, and would show the batches' sizes: "
                "step it only if optimizer.stepped"
            )
        self._steps_each_turn = has_stepped
        if has_stepped:
            for group, saved in zip(self._optimizer.param_groups, self._at_start, strict=True):
                for key, value in saved.items():
                    group[key] = group[key].copy_(value) if torch.is_tensor(value) else value

    def after_record(self) -> None:
        settings = repr(self._settings())
        if self._in_use not in (None, settings):
            raise UnsupportedError(
                "the optimizer's settings changed between two records of a batch, and would show "
                "its size: change them only if optimizer.stepped"
            )
        self._in_use = settings
