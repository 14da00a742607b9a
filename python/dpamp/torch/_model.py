"""A model's trained parameters, and the gradient that one record leaves in them."""

import collections
import contextlib
import functools
import inspect
import sys
import weakref
from collections.abc import Iterator
from typing import Any

import torch
from torch import nn
from torch.nn.parallel import DistributedDataParallel

from ..errors import InvalidError, UnsupportedError
from ._generators import Generators

TYPES = (torch.float64, torch.float32, torch.bfloat16, torch.float16)

_trained_layers: weakref.WeakSet[nn.Module] = weakref.WeakSet()


def is_trained(parameter: torch.Tensor) -> bool:
    return parameter.requires_grad and (nn.parameter.is_lazy(parameter) or parameter.numel() > 0)


def _trained_parameters(optimizer: torch.optim.Optimizer) -> list[torch.Tensor]:
    groups = optimizer.param_groups
    return [each for group in groups for each in group["params"] if is_trained(each)]


def _check_optimizer(optimizer: torch.optim.Optimizer) -> None:
    if hasattr(optimizer, "original") and hasattr(optimizer, "stepped"):
        raise TypeError("the optimizer is already private: pass its `original`, or a new one")
    closure = inspect.signature(optimizer.step).parameters.get("closure")
    if closure is not None and closure.default is closure.empty:
        fault = "needs the loss without noise, several times a step"
    elif isinstance(optimizer, torch.optim.SparseAdam):
        fault = "needs sparse gradients, but the noise reaches every weight"
    else:
        return
    raise UnsupportedError(f"{type(optimizer).__name__} {fault}: use another optimizer")


def _check_layer(name: str, layer: nn.Module) -> None:
    if layer.training and getattr(layer, "track_running_stats", False):
        fault = "keeps statistics of the data without noise: call its eval(), or use GroupNorm"
    elif isinstance(layer, nn.SyncBatchNorm) and layer.training:
        fault = "mixes the records of all ranks: call its eval(), or use GroupNorm"
    elif isinstance(layer, nn.Embedding | nn.EmbeddingBag) and layer.max_norm is not None:
        fault = "changes the rows that it looks up, without noise: turn off max_norm"
    else:
        return
    raise UnsupportedError(f"{name or 'the model'}, a {type(layer).__name__}, {fault}")


def _sharded_modules(model: nn.Module) -> list[Any]:
    fsdp = sys.modules.get("torch.distributed.fsdp")  # It is slow to import.
    if fsdp is None:
        return []
    if any(isinstance(each, fsdp.FullyShardedDataParallel) for each in model.modules()):
        raise UnsupportedError("FullyShardedDataParallel flattens gradients: use fully_shard")
    return [each for each in model.modules() if isinstance(each, fsdp.FSDPModule)]


def _leaves_of(loss: torch.Tensor) -> Iterator[torch.Tensor]:
    """The tensors in which `backward` leaves a gradient."""
    waiting: list[Any] = [loss.grad_fn]
    seen = {None}
    while waiting:
        if (node := waiting.pop()) not in seen:
            seen.add(node)
            waiting += [each for each, _ in node.next_functions]
            if not node.next_functions and hasattr(node, "variable"):
                yield node.variable


class Model:
    """`module` is the host's model, without its DistributedDataParallel."""

    def __init__(self, model: nn.Module, optimizer: torch.optim.Optimizer) -> None:
        wrappers = [each for each in model.modules() if isinstance(each, DistributedDataParallel)]
        self.wrapper = wrappers[0] if wrappers else None
        self.module = self.wrapper.module if self.wrapper is model else model
        if any(each._delay_all_reduce_params for each in wrappers):
            raise UnsupportedError(
                "delay_all_reduce_named_params adds up the ranks' gradients before they are clipped"
            )
        self.optimizer = optimizer
        self.parameters = _trained_parameters(optimizer)
        self.sharded = _sharded_modules(model)
        _check_optimizer(optimizer)
        if self.wrapper is not model:
            self.refuse_static_graph()
        self.check()
        self._hooks: list[torch.utils.hooks.RemovableHandle] = []
        self._taken: dict[int, torch.Tensor] = {}
        self._holders = self._unsharded_parameters() if self.sharded else self.parameters
        if any(hasattr(each, "device_mesh") for each in self._holders):
            raise UnsupportedError("tensor parallelism splits a record's gradient: use fully_shard")
        self._own = {id(each) for each in [*self._holders, *self.module.parameters()]}
        self.strays: weakref.WeakValueDictionary[int, torch.Tensor] = weakref.WeakValueDictionary()
        self.sizes = [each.numel() for each in self.parameters]
        self.devices = [each.device for each in self._holders]
        self.device = self.devices[0]
        self.generators = Generators([self.device, *(each.device for each in model.parameters())])

    def processes(self) -> int:
        """How many share the model."""
        if self.wrapper is not None:
            return int(self.wrapper.process_group.size())
        meshes = [each.device_mesh for each in self.parameters if hasattr(each, "device_mesh")]
        return min((int(mesh.size()) for mesh in meshes), default=1)

    def is_compiled(self) -> bool:
        layers = self.module.modules()
        return any(hasattr(each, "_orig_mod") or each._compiled_call_impl for each in layers)

    def check(self) -> None:
        """An optimizer would apply the plain gradient of any parameter that the run leaves out."""
        declared = [id(each) for each in self.parameters]
        if [id(each) for each in _trained_parameters(self.optimizer)] != declared:
            raise UnsupportedError("the trainable parameters have changed since the run began")
        for each in self.sharded:
            each.reshard()
        named = dict(self.module.named_parameters())
        if not declared or not set(map(id, named.values())) >= set(declared):
            raise InvalidError(
                "the optimizer must train some of the model's parameters, and no others"
            )
        trained = set(declared)
        if len(trained) < len(declared):
            raise InvalidError("the optimizer lists a parameter twice: list a tied weight once")
        for name, each in named.items():
            if nn.parameter.is_lazy(each) or each.is_meta:
                raise InvalidError(f"{name} has no values yet: initialise the model first")
            if is_trained(each) and id(each) not in trained:
                raise InvalidError(
                    f"{name} is trainable, but not in the optimizer: add it or freeze it"
                )
            if each.requires_grad and each.dtype not in TYPES:
                raise UnsupportedError(f"{name} holds {each.dtype}, but must be real to be trained")
        for name, layer in self.module.named_modules():
            _check_layer(name, layer)

    def _unsharded_parameters(self) -> list[torch.Tensor]:
        """FSDP keeps one such object for each parameter, and only frees its storage."""
        names = {id(each): name for name, each in self.module.named_parameters()}
        found: dict[str, torch.Tensor] = {}
        for sharded in self.sharded:
            sharded.unshard()
            found |= {n: p for n, p in self.module.named_parameters() if id(p) not in names}
            sharded.reshard()
        return [found.get(names[id(each)], each) for each in self.parameters]

    def refuse_static_graph(self) -> None:
        """For a model whose passes go through its DistributedDataParallel."""
        if self.wrapper is not None and self.wrapper.static_graph:
            raise UnsupportedError(
                "with static_graph=True, DistributedDataParallel adds up the ranks' first "
                "gradients before they are clipped: turn it off"
            )

    def isolate(self) -> None:
        """The ranks' own reductions would add records up before they are clipped."""
        if self.wrapper is not None:
            self.wrapper.require_backward_grad_sync = False
            self.wrapper.require_forward_param_sync = False
        if self.sharded and not self._hooks:
            for index, holder in enumerate(self._holders):
                take = functools.partial(self._take, index)
                self._hooks.append(holder.register_post_accumulate_grad_hook(take))

    def rejoin(self) -> None:
        """Undoes `isolate`."""
        if self.wrapper is not None:
            self.wrapper.require_backward_grad_sync = True
        while self._hooks:
            self._hooks.pop().remove()

    @contextlib.contextmanager
    def sparse_lookups(self) -> Iterator[None]:
        """Spares each record of a tied embedding one array of the table's size."""
        named = self.module.named_parameters(remove_duplicate=False)
        uses = collections.Counter(id(each) for _, each in named)
        tables = [
            each
            for each in self.module.modules()
            if isinstance(each, nn.Embedding) and not (each.sparse or each.scale_grad_by_freq)
            if uses[id(each._parameters.get("weight"))] > 1
        ]
        if self.device.type != "cpu" or (tables and self.is_compiled()):
            tables = []
        try:
            for each in tables:
                each.sparse = True
            yield
        finally:
            for each in tables:
                each.sparse = False

    def backward(self, loss: torch.Tensor) -> None:
        """It leaves no gradient outside the model, where another optimizer would apply it.

        A parameter from outside is refused when a second pass shows that it outlasts the first.
        """
        strays = [each for each in _leaves_of(loss) if id(each) not in self._own]
        if any(id(each) in self.strays for each in strays):
            raise InvalidError(
                "the loss depends on a trainable parameter outside the model: freeze it, or add it "
                "to the model and the optimizer",
                "loss",
            )
        self.strays.update({id(each): each for each in strays if isinstance(each, nn.Parameter)})
        before = [each.grad for each in strays]
        try:
            for each in strays:
                each.grad = None
            loss.backward()
        finally:
            for each, gradient in zip(strays, before, strict=True):
                each.grad = gradient

    def _take(self, index: int, holder: torch.Tensor) -> None:
        """Under FSDP it runs as each gradient appears, so that FSDP finds none to reduce."""
        if holder.grad is not None:
            gradient, holder.grad = holder.grad.to_dense(), None
            self._taken[index] = gradient + self._taken[index] if index in self._taken else gradient

    def take_gradients(self) -> list[torch.Tensor | None]:
        """Removes them from the parameters. Each is whole, and None stands for zeros."""
        for index, holder in enumerate(self._holders):
            self._take(index, holder)
        for each in self.sharded:
            each.reshard()
        return [self._taken.pop(index, None) for index in range(len(self._holders))]

    def set_gradient(self, index: int, flat: torch.Tensor) -> None:
        """A sharded parameter keeps only its own shard."""
        parameter: Any = self.parameters[index]
        gradient = flat.view(parameter.shape)
        if hasattr(parameter, "device_mesh"):
            layout = parameter.device_mesh, parameter.placements
            distribute = sys.modules["torch.distributed.tensor"].distribute_tensor
            gradient = distribute(gradient, *layout, src_data_rank=None).clone()
        if gradient.stride() != parameter.stride() or gradient.device != parameter.device:
            gradient = torch.empty_like(parameter).copy_(gradient)
        parameter.grad = gradient

    def clear_gradients(self) -> None:
        """A frozen parameter's too, since the optimizer applies any gradient that it finds."""
        self._taken.clear()
        for group in self.optimizer.param_groups:
            for parameter in group["params"]:
                parameter.grad = None

    def was_trained_by_a_run(self) -> bool:
        return any(layer in _trained_layers for layer in self.module.modules())

    def note_training(self) -> None:
        for layer in self.module.modules():
            if any(each is not None and each.requires_grad for each in layer._parameters.values()):
                _trained_layers.add(layer)
