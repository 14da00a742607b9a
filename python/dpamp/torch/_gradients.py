"""The gradients of a few records, as the passes hand them to the sums."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field

import torch


@dataclass
class Gradient:
    """One parameter's, as the total of these parts. Every tensor's first axis is the record.

    A product is the sum over tokens of a left vector times a transposed right one. A lookup adds
    each token's vector to the row of its index, unless that is negative.
    """

    rows: torch.Tensor | None = None
    products: list[tuple[torch.Tensor, torch.Tensor]] = field(default_factory=list)
    lookups: list[tuple[torch.Tensor, torch.Tensor]] = field(default_factory=list)

    def add_rows(self, rows: torch.Tensor) -> None:
        self.rows = rows if self.rows is None else self.rows + rows

    def tensors(self) -> list[torch.Tensor]:
        pairs = [each for pair in self.products + self.lookups for each in pair]
        return pairs if self.rows is None else [self.rows, *pairs]

    def map(self, change: Callable[[torch.Tensor], torch.Tensor]) -> "Gradient":
        return Gradient(
            None if self.rows is None else change(self.rows),
            [(change(left), change(right)) for left, right in self.products],
            [(change(indices), change(vectors)) for indices, vectors in self.lookups],
        )

    def __getitem__(self, records: slice) -> "Gradient":
        return self.map(lambda tensor: tensor[records])

    def of_first_record(self, parameter: torch.Tensor) -> torch.Tensor:
        total = torch.zeros_like(parameter, dtype=torch.float32)
        if self.rows is not None:
            total += self.rows[0]
        for left, right in self.products:
            total.addmm_(left[0].T.float(), right[0].float())
        for indices, vectors in self.lookups:
            is_used = indices[0] >= 0
            total.index_add_(0, indices[0][is_used], vectors[0][is_used].float())
        return total


class SlotGradient:
    """The gradient of one slot: its record's, or the weighted sum of a person's examples'."""

    def __init__(self, tensors: int) -> None:
        self.gradients = [Gradient() for _ in range(tensors)]

    def add(self, example: Sequence[torch.Tensor | None], weight: float) -> None:
        for total, gradient in zip(self.gradients, example, strict=True):
            if gradient is not None:
                total.add_rows((gradient if weight == 1 else gradient * weight).detach()[None])
