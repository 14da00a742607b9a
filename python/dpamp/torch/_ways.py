"""Chooses how a record's gradient is computed, from its shapes and from no record's values.

The ways round differently. So a choice that one record could sway, as the data set's first might,
would let that record move the gradients of all the others.
"""

import functools
import math
from collections.abc import Callable, Sequence
from typing import Any, NamedTuple, TypeAlias

import torch

from ..errors import UnsupportedError
from ._gradients import Gradient
from ._together import KeepsFactors

NAMES = ("single", "rows", "layers")
LEAST_TOGETHER = 8
LEAST_BYTES = 2**27
MOST_ERROR = 0.05  # Well above what bfloat16 gives.

Outcome: TypeAlias = tuple[torch.Tensor, list[Gradient]]
Together: TypeAlias = Callable[[Sequence[torch.Tensor], KeepsFactors], Outcome]


class Way(NamedTuple):
    """`name` is "single", "rows" or "layers", and `records` go through the model in one pass."""

    name: str
    records: int = 1
    reason: str = ""
    """Why they go one at a time."""


def never(weight: torch.Tensor, tokens: int) -> bool:
    return False


def always(weight: torch.Tensor, tokens: int) -> bool:
    return True


def where_cheaper(weight: torch.Tensor, tokens: int) -> bool:
    """The norm from factors costs the square of the tokens."""
    return weight.numel() >= max(2**8, 4 * tokens * sum(weight.shape))


def blank_like(tensor: torch.Tensor) -> torch.Tensor:
    """Public values that nearly any model and loss accept."""
    generator = torch.Generator().manual_seed(tensor.numel())
    values = torch.rand(tensor.shape, generator=generator)
    if tensor.dtype == torch.bool or (tensor.numel() == 1 and not tensor.is_floating_point()):
        values.fill_(tensor.dtype == torch.bool)
    return (values if tensor.is_floating_point() else (values > 0.25)).to(tensor)


def _repeated(blank: Sequence[torch.Tensor], lanes: int) -> list[torch.Tensor]:
    return [torch.stack([each] * lanes) for each in blank]


def _bytes_of_pass(together: Callable[[], Outcome], weights: set[int]) -> int:
    held: dict[int, Any] = {}

    def note(tensor: torch.Tensor) -> torch.Tensor:
        storage = tensor.untyped_storage()
        held[storage.data_ptr()] = storage
        return tensor.detach()

    with torch.autograd.graph.saved_tensors_hooks(note, lambda tensor: tensor):
        for gradient in together()[1]:
            for tensor in gradient.tensors():
                note(tensor)
    return sum(storage.nbytes() for address, storage in held.items() if address not in weights)


def records_that_fit(
    together: Together,
    blank: Sequence[torch.Tensor],
    keeps: KeepsFactors,
    weights: Sequence[torch.Tensor],
) -> int:
    """Going together saves reading and writing the weights for each record.

    That gains little once a record's own tensors are a fair share of them. So a pass may hold twice
    the weights' bytes.
    """
    budget = max(LEAST_BYTES, 2 * sum(each.nbytes for each in weights))
    addresses = {each.untyped_storage().data_ptr() for each in weights}
    one, two = (functools.partial(together, _repeated(blank, n), keeps) for n in (1, 2))
    first = _bytes_of_pass(one, addresses)
    if first > budget / 2:
        return 1
    return budget // max(_bytes_of_pass(two, addresses) - first, 1)


def cheapest_size(fit: int, batch: float, rate: float) -> int:
    """Of a pass. Each costs about a sixteenth of the records that fit, besides its own.

    Multiples of 16 leave no last few numbers for a kernel to round in another way.
    """
    deviation = math.sqrt(batch * (1 - rate))
    batches = [max(batch + quantile * deviation, 1) for quantile in (-1.3, -0.5, 0, 0.5, 1.3)]
    sizes = range(16, min(fit, math.ceil(batches[-1]) + 15) + 1, 16)
    return min(
        sizes,
        key=lambda size: sum(math.ceil(each / size) for each in batches) * (size + fit / 16),
        default=1 << (max(fit, 2).bit_length() - 1),
    )


def try_together(
    together: Together,
    alone: Callable[[], list[Gradient]],
    blank: Sequence[torch.Tensor],
    keeps: KeepsFactors,
    lanes: int,
    parameters: Sequence[torch.Tensor],
) -> Way:
    """Every place in a pass must give the same bits, and about the gradient of a pass alone.

    Two unlike records come first, so that an operation whose shape follows the values fails here.
    """
    others = (1 - each if each.is_floating_point() else torch.zeros_like(each) for each in blank)
    together([torch.stack(pair) for pair in zip(blank, others, strict=True)], keeps)
    losses, gradients = together(_repeated(blank, lanes), keeps)
    for tensor in [losses, *(each for gradient in gradients for each in gradient.tensors())]:
        if not torch.equal(tensor[1:], tensor[:-1]):
            raise UnsupportedError("a record's bits would depend on its place in the pass")
    has_factors = any(each.products or each.lookups for each in gradients)
    gradients = [each[:1].map(torch.clone) for each in gradients]
    error = length = 0.0
    for ours, right, parameter in zip(gradients, alone(), parameters, strict=True):
        difference = ours.of_first_record(parameter)
        if right.rows is not None:
            difference -= right.rows[0]
            length += float(right.rows.norm()) ** 2
        error += float(difference.norm()) ** 2
    if not error <= MOST_ERROR**2 * length:
        raise UnsupportedError("vmap gives another gradient than a plain pass")
    return Way("layers" if has_factors else "rows", lanes)
