"""One pass over several records under `torch.vmap`, which shows the model one record.

Each trained parameter is replaced, wherever a function of PyTorch is given it, by a view with a
copy for each record. Ordinary autograd then gives a row for each record. A linear layer or an
embedding may instead keep its inputs and its output gradients, from which the library clips.
"""

import functools
import inspect
import warnings
from collections.abc import Callable, Sequence
from typing import Any, TypeAlias

import torch
import torch.nn.functional as F
from torch.overrides import TorchFunctionMode

from ..errors import UnsupportedError
from ._generators import next_numbers
from ._gradients import Gradient
from ._model import Model
from ._trees import leaves, map_leaves

KeepsFactors: TypeAlias = Callable[[torch.Tensor, int], bool]
"""Whether a weight's use on so many tokens is kept as factors. A lookup counts as 0 tokens."""

DROPOUTS = {F.dropout, F.dropout1d, F.dropout2d, F.dropout3d, F.alpha_dropout}
ALONE = {torch.rand, torch.randn, torch.rand_like, torch.randn_like, torch.bernoulli}
ALONE |= {torch.dropout, F.scaled_dot_product_attention, torch.embedding}
ALONE |= {F.multi_head_attention_forward}
REQUIRES_GRAD = inspect.getattr_static(torch.Tensor, "requires_grad").__get__


class _Beneath(torch.autograd.Function):
    """Calls a function outside vmap, on tensors whose first axis is the record."""

    @staticmethod
    def forward(*_: Any) -> Any:
        raise UnsupportedError("a record's tensor was used outside its pass")

    @staticmethod
    def setup_context(*_: Any, **__: Any) -> None:
        pass

    @staticmethod
    def vmap(info: Any, axes: Any, function: Any, _lane: Any, *tensors: torch.Tensor) -> Any:
        stacked = (
            each.expand(info.batch_size, *each.shape) if axis is None else each.movedim(axis, 0)
            for each, axis in zip(tensors, axes[2:], strict=True)
        )
        return function(*stacked), 0


class _Tap(torch.autograd.Function):
    """Hands over its input's gradient. `anchor` needs a gradient, so autograd comes here."""

    @staticmethod
    def forward(output: torch.Tensor, _anchor: torch.Tensor, _receive: Any) -> torch.Tensor:
        return output

    @staticmethod
    def setup_context(context: Any, inputs: Any, output: torch.Tensor) -> None:
        context.receive = inputs[2]
        context.mark_dirty(output)  # Or else it is a view, which may not be changed in place.

    @staticmethod
    def backward(context: Any, *gradients: torch.Tensor) -> Any:
        context.receive(gradients[0])
        return gradients[0], None, None


class _Pass(TorchFunctionMode):
    def __init__(
        self, model: Model, lanes: int, keeps_factors: KeepsFactors, seeds: Sequence[int]
    ) -> None:
        super().__init__()
        self._model, self._lanes = model, lanes
        self._keeps_factors, self._seeds = keeps_factors, seeds
        self._index = {id(each): index for index, each in enumerate(model.parameters)}
        self._states: list[list[torch.Tensor]] = []
        self.anchor = torch.zeros((), requires_grad=True)
        self.gradients = [Gradient() for _ in model.parameters]
        self.lane = torch.empty(0)
        self.copies: Sequence[torch.Tensor] = []

    def __torch_function__(
        self, func: Any, types: Any, args: Sequence[Any] = (), kwargs: Any = None
    ) -> Any:
        kwargs = kwargs or {}
        output = None
        if func is F.linear and not kwargs:
            output = self._linear(*args)
        elif func is torch.addmm and not kwargs and len(args) == 3:
            output = self._linear(args[1], args[2], args[0], is_transposed=True)
        elif func is F.embedding:
            output = self._embedding(*args, **kwargs)
        if output is not None:
            return output
        if func == REQUIRES_GRAD:  # Under vmap it would be False, of trained parameters too.
            return torch.func.debug_unwrap(args[0]).requires_grad
        args, kwargs = map_leaves(self._copy_of, (args, kwargs))
        if func in DROPOUTS and kwargs["training"] and kwargs["p"] > 0:
            output = self._each_alone(func, args, kwargs | {"inplace": False})
            return args[0].copy_(output) if kwargs["inplace"] else output
        if func in ALONE and kwargs.get("generator") is None:
            return self._each_alone(func, args, kwargs)
        return func(*args, **kwargs)

    def _copy_of(self, value: Any) -> Any:
        index = self._index.get(id(value))
        return value if index is None else self.copies[index]

    def _beneath(self, function: Any, *tensors: torch.Tensor) -> Any:
        return _Beneath.apply(function, self.lane, *map(self._copy_of, tensors))

    def _each_alone(self, func: Any, args: Any, kwargs: Any) -> Any:
        """Each record draws from its own stream, the very numbers that it would draw alone."""
        generators = self._model.generators
        tensors = [leaf for _, leaf in leaves((args, kwargs)) if torch.is_tensor(leaf)]

        def call(lane: int, own: Sequence[torch.Tensor]) -> Any:
            if lane == len(self._states):
                generators.seed_torch(self._seeds[lane] if lane < len(self._seeds) else 1)
                self._states.append([])
            else:
                generators.set_torch_states(self._states[lane])
            rest = iter(own)
            mine = map_leaves(lambda x: next(rest) if torch.is_tensor(x) else x, (args, kwargs))
            output = func(*mine[0], **mine[1])
            self._states[lane] = generators.torch_states()
            return output

        def loop(*stacked: torch.Tensor) -> Any:
            parts = [each.unbind() for each in stacked]
            outputs = [call(i, [part[i] for part in parts]) for i in range(self._lanes)]
            if torch.is_tensor(outputs[0]):
                return torch.stack(outputs)
            return tuple(
                None if x[0] is None else torch.stack(x) for x in zip(*outputs, strict=True)
            )

        return self._beneath(loop, *tensors)

    def _linear(
        self, inputs: torch.Tensor, weight: Any, bias: Any = None, is_transposed: bool = False
    ) -> Any:
        """One product for all records' tokens. None leaves the call to vmap."""
        if type(weight) is not torch.nn.Parameter or weight.ndim != 2 or inputs.numel() == 0:
            return None
        if bias is not None and (type(bias) is not torch.nn.Parameter or bias.ndim != 1):
            return None
        tokens, width = inputs.numel() // inputs.shape[-1], weight.shape[is_transposed]
        if weight.requires_grad and not self._keeps_factors(weight, tokens):
            return None
        trained = [self._index.get(id(each)) for each in (weight, bias)]

        def receive(kept: torch.Tensor | None, gradient: torch.Tensor) -> None:
            gradient = gradient.reshape(self._lanes, tokens, width)
            if kept is not None and trained[0] is not None:
                pair = kept.view(self._lanes, tokens, -1), gradient
                self.gradients[trained[0]].products.append(pair if is_transposed else pair[::-1])
            if trained[1] is not None:
                self.gradients[trained[1]].add_rows(gradient.sum(1))

        def multiply(stacked: torch.Tensor) -> torch.Tensor:
            flat = stacked.reshape(-1, stacked.shape[-1]).contiguous()
            matrix = weight.detach() if is_transposed else weight.detach().T
            output = flat @ matrix if bias is None else torch.addmm(bias.detach(), flat, matrix)
            if trained != [None, None]:
                kept = flat.detach() if weight.requires_grad else None
                output = _Tap.apply(output, self.anchor, functools.partial(receive, kept))
            return output.view(*stacked.shape[:-1], width)

        return self._beneath(multiply, inputs)

    def _embedding(
        self, indices: torch.Tensor, weight: Any, padding_idx: int | None = None, **options: Any
    ) -> Any:
        """Never by vmap's own rule, which joins the records' tables into one.

        An index past the end would then reach the next record's gradient, and `padding_idx` would
        hold for the first record only.
        """
        index, table = self._index.get(id(weight)), self._copy_of(weight)
        if options["max_norm"] is not None or options["scale_grad_by_freq"] or not indices.numel():
            return self._each_alone(F.embedding, (indices, table, padding_idx), options)
        if index is None or not self._keeps_factors(weight, 0):
            output = table.index_select(0, indices.reshape(-1).long()).view(*indices.shape, -1)
            if padding_idx is None:
                return output
            is_padding = indices[..., None] == padding_idx % len(weight)
            return torch.where(is_padding, output.detach(), output)

        def receive(stacked: torch.Tensor, gradient: torch.Tensor) -> None:
            rows = stacked.reshape(self._lanes, -1).long()
            if padding_idx is not None:
                rows = rows.masked_fill(rows == padding_idx % len(weight), -1)
            self.gradients[index].lookups.append((rows, gradient.reshape(*rows.shape, -1)))

        def look_up(stacked: torch.Tensor) -> torch.Tensor:
            output = weight.detach().index_select(0, stacked.reshape(-1))
            output = _Tap.apply(output, self.anchor, functools.partial(receive, stacked.clone()))
            return output.view(*stacked.shape, -1)

        return self._beneath(look_up, indices)


def together(
    model: Model,
    loss_of: Callable[[Sequence[torch.Tensor]], torch.Tensor],
    stacked: Sequence[torch.Tensor],
    keeps_factors: KeepsFactors,
    seeds: Sequence[int],
) -> tuple[torch.Tensor, list[Gradient]]:
    """Each record's loss and gradient. The record is the first axis of the `stacked` tensors.

    Records past the last of `seeds` have the seed 1.
    """
    if any(each._backward_hooks or each._post_accumulate_grad_hooks for each in model.parameters):
        raise UnsupportedError("a parameter has a hook, which its copies would not call")
    lanes = len(stacked[0])
    mode = _Pass(model, lanes, keeps_factors, seeds)
    copies = [
        each.detach().expand(lanes, *each.shape).requires_grad_() for each in model.parameters
    ]

    def one(lane: torch.Tensor, own: Any, tensors: Any) -> torch.Tensor:
        mode.lane, mode.copies = lane, own
        with mode:
            return loss_of(tensors)

    model.generators.seed(0)
    expected = next_numbers()
    model.generators.seed(0)
    with warnings.catch_warnings():
        warnings.filterwarnings("ignore", "There is a performance drop")
        losses = torch.vmap(one)(torch.arange(lanes), copies, list(stacked))
    if next_numbers() != expected:
        raise UnsupportedError("the loss draws from NumPy or Python, once for all records")
    sources = [*copies, *model.parameters, mode.anchor]
    rows = torch.autograd.grad(losses, sources, torch.ones_like(losses), allow_unused=True)
    if any(each is not None for each in rows[len(copies) : -1]):
        raise UnsupportedError("a parameter is used by code that is not a function of PyTorch")
    for gradient, each in zip(mode.gradients, rows, strict=False):
        if each is not None:
            gradient.add_rows(each.to_dense())
    return losses.detach(), mode.gradients
