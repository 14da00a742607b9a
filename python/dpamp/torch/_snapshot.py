"""A pass must leave nothing in the model that a later record, or the saved model, could show."""

import zlib
from collections import deque
from collections.abc import Iterable, Iterator
from typing import Any

import numpy as np
import torch
from torch import nn

from ..errors import UnsupportedError
from ._trees import leaves

INTEGERS_BY_SIZE = {1: torch.int8, 2: torch.int16, 4: torch.int32}
COLUMNS = 1021  # A prime, so that few weights' own columns line up with these.
ROWS = 16  # Summed at a time, within the cache.
CONTAINERS = (dict, list, tuple, set, deque)
REGISTRIES = ("_parameters", "_buffers", "_modules")


def local(tensor: torch.Tensor) -> torch.Tensor:
    """This rank's shard of a DTensor, and any other tensor itself."""
    return tensor.to_local() if hasattr(tensor, "to_local") else tensor


def _checksum(tensor: torch.Tensor) -> bytes | None:
    """A sum for each column, since in one total equal changes of opposite sign would cancel.

    They wrap around, since a sum in a wider type would copy the tensor.
    """
    tensor = local(tensor.detach())
    if tensor.layout != torch.strided or tensor.is_quantized or tensor.is_meta:
        return None
    integer = INTEGERS_BY_SIZE.get(tensor.element_size(), torch.int64)
    flat = tensor.resolve_conj().reshape(-1).contiguous().view(integer)
    whole = len(flat) - len(flat) % (ROWS * COLUMNS)
    sums = flat[:whole].view(-1, ROWS, COLUMNS).sum(1, dtype=integer).sum(0, dtype=integer)
    return torch.cat([sums, flat[whole:]]).cpu().numpy().tobytes()


def _version(tensor: torch.Tensor) -> int | None:
    return None if tensor.is_inference() else tensor._version


def _identities(container: Any) -> list[int]:
    values = container.values() if isinstance(container, dict) else ()
    return [*map(id, container), *map(id, values)]


def _nested(values: Iterable[Any], found: dict[int, Any]) -> None:
    """Finds the containers and the arrays, at any depth."""
    for value in values:
        if isinstance(value, (*CONTAINERS, np.ndarray)) and id(value) not in found:
            found[id(value)] = value
            if isinstance(value, CONTAINERS) and value:
                _nested(value.values() if isinstance(value, dict) else value, found)


class Attributes:
    """Those of some objects, with the contents of Python's containers. `arrays` are only found."""

    def __init__(self, owners: Iterable[object]) -> None:
        found: dict[int, Any] = {}
        _nested(map(vars, owners), found)
        self.arrays = [each for each in found.values() if isinstance(each, np.ndarray)]
        mutable = [each for each in found.values() if not isinstance(each, tuple | np.ndarray)]
        self._empty = [each for each in mutable if not each]
        self._kept = [
            (each, dict(each) if isinstance(each, dict) else list(each), _identities(each))
            for each in mutable
            if each
        ]

    def put_back(self) -> bool:
        """Returns whether any had changed."""
        changed = [(each, saved) for each, saved, ids in self._kept if _identities(each) != ids]
        changed += [(each, []) for each in filter(None, self._empty)]
        for container, saved in changed:
            container.clear()
            (container.extend if hasattr(container, "extend") else container.update)(saved)
        return bool(changed)


class _Mark:
    """A write through `data` shows only in the checksum."""

    def __init__(self, name: str, tensor: torch.Tensor, is_saved: bool) -> None:
        self.name, self.tensor, self.is_saved = name, tensor, is_saved
        self.version, self.checksum = _version(tensor), _checksum(tensor)
        can_copy = self.checksum is not None and not isinstance(tensor, nn.Parameter)
        self._copy = tensor.detach().clone() if can_copy else None

    def has_changed(self) -> bool:
        """It puts back all but a parameter, of which no copy is kept."""
        has_changed = _checksum(self.tensor) != self.checksum
        if self._copy is not None and (has_changed or _version(self.tensor) != self.version):
            has_changed = has_changed or not self.tensor.allclose(self._copy, 0, 0, True)
            self.tensor.data.copy_(self._copy)
        self.version = _version(self.tensor)
        return has_changed


def _tensors_of(module: nn.Module) -> Iterator[tuple[dict[str, Any], str, torch.Tensor]]:
    """Each with the dict and the key under which it lies."""
    spaces: list[dict[str, Any]] = [module._parameters, module._buffers, vars(module)]
    for space in spaces:
        for key, value in space.items():
            if isinstance(value, torch.Tensor):
                yield space, key, value
            elif isinstance(value, dict | list | tuple) and value and key not in REGISTRIES:
                yield from ((space, key, x) for _, x in leaves(value) if torch.is_tensor(x))


class Snapshot:
    """Of a model at a step's start. It puts back what is scratch, and refuses what is saved."""

    def __init__(self, model: nn.Module) -> None:
        modules = dict(model.named_modules())
        self._modules = list(modules.values())
        self._attributes = Attributes(self._modules)
        self._places: list[tuple[str, dict[str, Any], str, torch.Tensor]] = []
        marks: dict[int, _Mark] = {}
        for prefix, module in modules.items():
            for space, key, tensor in _tensors_of(module):
                name = f"{prefix}.{key}".lstrip(".")
                is_saved = space is not vars(module)
                is_saved &= key not in module._non_persistent_buffers_set
                if is_saved:
                    self._places.append((name, space, key, tensor))
                if id(tensor) not in marks:
                    marks[id(tensor)] = _Mark(name, tensor, is_saved)
        self._marks = list(marks.values())
        self._arrays = self._checksums_of_arrays()
        self._trainable = [(each, each.requires_grad) for each in model.parameters()]
        self.has_refused = False

    def _checksums_of_arrays(self) -> list[int]:
        """NumPy counts no writes, and a copy for each record would be too slow."""
        writable = (each for each in self._attributes.arrays if each.flags.writeable)
        return [zlib.crc32(each.tobytes()) for each in writable]

    def after_pass(self, *, may_start_training: bool = False) -> None:
        """A host's own loop may call model.train() after it has drawn."""
        faults = [name for name, space, key, value in self._places if space.get(key) is not value]
        training = [each for each in self._modules if may_start_training and each.training]
        if self._attributes.put_back():
            for module in training:
                module.training = True
        touched = [mark for mark in self._marks if _version(mark.tensor) != mark.version]
        self._refuse(faults + [m.name for m in touched if m.has_changed() and m.is_saved])
        if any(each.requires_grad != was for each, was in self._trainable):
            self.has_refused = True
            raise UnsupportedError("the trainable parameters have changed within a step")

    def after_step(self) -> None:
        """It reads every tensor. What it finds may have passed between records."""
        self._refuse([mark.name for mark in self._marks if mark.has_changed()])
        if self._checksums_of_arrays() != self._arrays:
            self._refuse(["a NumPy array of the model"])

    def _refuse(self, names: list[str]) -> None:
        if names:
            self.has_refused = True
            raise UnsupportedError(
                f"{names[0]} changed within a step, and so may hold data without noise: change it "
                "only once the optimizer has stepped, and not by the data"
            )
