"""A trainer's `compute_loss`, for one record and with nothing left behind."""

import copy
from collections import deque
from collections.abc import MutableMapping
from typing import Any

import numpy as np
import torch
import transformers
from transformers.trainer_utils import unwrap_peft_model

from ..errors import UnsupportedError


def _own(value: Any, *_: Any, **__: Any) -> Any:
    return value


def _nothing(*_: Any, **__: Any) -> None:
    pass


class _LoneAccelerator:
    """Ranks have different numbers of records, so a loss must not wait for the others."""

    num_processes = 1
    gather = gather_for_metrics = reduce = pad_across_processes = staticmethod(_own)
    log = wait_for_everyone = staticmethod(_nothing)

    def __init__(self, accelerator: Any) -> None:
        self._accelerator = accelerator

    def __getattr__(self, name: str) -> Any:
        return getattr(self._accelerator, name)

    def backward(self, *_: Any, **__: Any) -> None:
        raise UnsupportedError("compute_loss must return the loss, and not call backward")


def _scratch(value: Any) -> Any:
    """A copy of the containers and the tensors. Other objects, such as models, are shared."""
    if isinstance(value, dict):
        copied = copy.copy(value)
        for key, part in value.items():
            copied[key] = _scratch(part)
        return copied
    if type(value) in (list, tuple):
        return type(value)(map(_scratch, value))
    if type(value) is torch.Tensor:
        return value.clone()
    return copy.copy(value) if isinstance(value, set | deque | np.ndarray) else value


def loss_of_record(trainer: Any, model: torch.nn.Module, batch: Any) -> torch.Tensor:
    """It runs on a copy of the trainer, so what it counts or logs, as TRL's does, is dropped."""
    scratch = copy.copy(trainer)
    for name, value in vars(trainer).items():
        if not name.endswith("_dataset"):
            vars(scratch)[name] = _scratch(value)
    scratch.state, scratch.control = copy.copy(trainer.state), copy.copy(trainer.control)
    scratch.state.log_history = []
    scratch.accelerator, scratch.log = _LoneAccelerator(trainer.accelerator), _nothing
    scratch.current_gradient_accumulation_steps = 1
    inputs = scratch._prepare_inputs(batch)
    items = scratch._get_num_items_in_batch([inputs], trainer.args.device)
    with scratch.compute_loss_context_manager():
        loss: torch.Tensor = scratch.compute_loss(model, inputs, num_items_in_batch=items)
    return loss


def mask_is_optional(trainer: Any) -> bool:
    """Whether only the code of transformers reads the batch, which takes no mask for all ones."""
    model = unwrap_peft_model(trainer.model)
    is_stock = type(trainer).compute_loss is transformers.Trainer.compute_loss
    return is_stock and type(model).__module__.startswith("transformers.models.")


def collate_without_full_mask(collate: Any, records: list[Any]) -> Any:
    """Models branch on the mask, which keeps records from going together under vmap."""
    batch = collate(records)
    mask = batch.get("attention_mask") if isinstance(batch, MutableMapping) else None
    if torch.is_tensor(mask) and mask.dim() == 2 and "input_ids" in batch and mask.eq(1).all():
        del batch["attention_mask"]
    return batch
