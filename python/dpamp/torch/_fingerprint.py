"""Names a data set in its order, so that a resumed run can refuse another order."""

import dataclasses
import hashlib
import math
import os
import warnings
from collections.abc import Mapping
from typing import Any

import numpy as np
import torch
from torch.utils.data import TensorDataset

from ._generators import Generators

# Checkpoints keep the fingerprint, so a change of these would refuse every saved run.
MOST_IN_MEMORY = 2**16, 2**28  # Records, and bytes.
MOST_READ = 2**12, 2**24
READ_TWICE = 64


def _parts(value: Any) -> dict[Any, Any] | None:
    if dataclasses.is_dataclass(value):
        return {field.name: getattr(value, field.name) for field in dataclasses.fields(value)}
    if isinstance(value, list | tuple):
        is_plain = len(value) > 16 and set(map(type, value)) <= {int, float}
        return None if is_plain else dict(enumerate(value))
    return dict(value) if isinstance(value, Mapping) else None


def _bytes_of(value: Any) -> bytes | memoryview:
    if isinstance(value, torch.Tensor):
        dense = value.detach().cpu().to_dense().resolve_conj()
        return dense.reshape(-1).contiguous().view(torch.uint8).numpy().data
    if (parts := _parts(value)) is not None:
        return b",".join(each for each in map(_bytes_of, parts.values()) if each)
    if isinstance(value, os.PathLike):
        return os.fsencode(value)
    if isinstance(value, str | bytes | int | float | list | tuple):
        return repr(value).encode()
    if hasattr(value, "__array__") or hasattr(value, "__array_interface__"):
        array = np.asarray(value)
        return _bytes_of(array.tolist()) if array.dtype.hasobject else array.tobytes()
    return b""  # Its text may hold an address.


def _fields(dataset: Any, index: int, is_random: bool) -> dict[str, bytes | memoryview]:
    if is_random:
        Generators().seed(index)
    record = dataset[index]
    return {str(key): _bytes_of(part) for key, part in (_parts(record) or {"": record}).items()}


def _of_tensors(columns: Any) -> bytes:
    digest = hashlib.sha256()
    for column in columns:
        digest.update(_bytes_of(column[:: 1 + column.nbytes // MOST_IN_MEMORY[1]]))
    return digest.digest()


def fingerprint(dataset: Any) -> bytes | None:
    """Of all records of a small data set, and of some that are spread evenly over a large one.

    It leaves out a field that differs between two reads with the same seeds, and is None if no
    field is left.
    """
    if type(dataset) in (torch.Tensor, TensorDataset):
        return _of_tensors([dataset] if torch.is_tensor(dataset) else dataset.tensors)
    count, is_in_memory = len(dataset), type(dataset) in (list, tuple, np.ndarray)
    most_records, bytes_left = MOST_IN_MEMORY if is_in_memory else MOST_READ
    stride = next(s for s in range(count * 618 // 1000, count + 2) if math.gcd(s, count) == 1)
    digests: dict[str, Any] = {}
    unsteady: set[str] = set()
    with Generators().borrowed():
        for turn in range(min(count, most_records)):
            index = turn * stride % count
            fields = _fields(dataset, index, not is_in_memory)
            if turn < READ_TWICE and not is_in_memory:
                again = _fields(dataset, index, True)
                unsteady |= {name for name in fields if again.get(name) != fields[name]}
            for name, content in fields.items():
                if content:
                    digest = digests.setdefault(name, hashlib.sha256())
                    digest.update(b"%d:" % len(content) + content)
                bytes_left -= len(content)
            if bytes_left < 0 and turn >= READ_TWICE:
                break
    if unsteady:
        warnings.warn(
            "the data set has a generator of its own, which the run cannot seed. If its seed can "
            "be guessed, records change each other: draw from torch, numpy.random or random",
            stacklevel=4,
        )
    steady = [digests[name].digest() for name in sorted(digests.keys() - unsteady)]
    return hashlib.sha256(b"".join(steady)).digest() if steady or count == 0 else None
