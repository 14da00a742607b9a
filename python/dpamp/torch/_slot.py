"""All that the loss is given for one slot, and which of it a pass under vmap stacks."""

from collections.abc import Sequence
from typing import Any, NamedTuple

import torch

from ._trees import Path, leaves, map_leaves


def _is_stacked(path: Path, leaf: Any) -> bool:
    """transformers asks whether a mask is all ones, which vmap allows only of a shared tensor."""
    return leaf is not None and not (str(path[-1]).endswith("attention_mask") and leaf.eq(1).all())


class Slot(NamedTuple):
    """A batch of one for each example. The others are empty, or hold one tensor."""

    batches: list[Any]
    weights: list[torch.Tensor]
    mask: list[torch.Tensor]

    def shapes(self) -> tuple[Any, ...] | None:
        """Slots go together only if these are equal. None if it holds what cannot be stacked."""
        shapes: list[Any] = []
        for path, leaf in leaves(self):
            if leaf is None:
                shapes.append(path)
            elif type(leaf) is torch.Tensor and leaf.layout == torch.strided:
                shapes.append((path, leaf.shape, leaf.dtype, _is_stacked(path, leaf)))
            else:
                return None
        return tuple(shapes)

    def tokens(self) -> int:
        """The length of its longest sequence of integers, or 1."""
        tensors = (leaf for _, leaf in leaves(self.batches) if leaf is not None)
        return max((each.numel() for each in tensors if not each.is_floating_point()), default=1)

    def tensors(self) -> list[torch.Tensor]:
        return [leaf for path, leaf in leaves(self) if _is_stacked(path, leaf)]

    def filled(self, tensors: Sequence[torch.Tensor]) -> "Slot":
        """The slot of these shapes that has these `tensors`."""
        rest = iter(tensors)
        values = (
            next(rest) if _is_stacked(path, leaf) else None if leaf is None else leaf.clone()
            for path, leaf in leaves(self)
        )
        slot: Slot = map_leaves(lambda _: next(values), self)
        return slot
