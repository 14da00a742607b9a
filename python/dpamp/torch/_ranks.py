"""The processes that share one run."""

import contextlib
from collections.abc import Sequence
from typing import Any, NamedTuple

import torch
import torch.distributed as distributed

from ..errors import InvalidError, UnsupportedError
from ._model import Model


class Piece(NamedTuple):
    """The `part` of a flattened tensor that one rank releases, from the coordinate `first`."""

    tensor: int
    part: slice
    first: int
    owner: int

    @property
    def size(self) -> int:
        return int(self.part.stop - self.part.start)


class Ranks:
    """All processes of torch.distributed, or else this one alone."""

    def __init__(self, model: Model) -> None:
        self._device = model.device
        self.rank, self.count = 0, 1
        if distributed.is_available() and distributed.is_initialized():
            self.rank, self.count = distributed.get_rank(), distributed.get_world_size()
        if model.processes() != self.count:
            raise UnsupportedError(
                "the model is not shared by all processes, so several runs would each spend the "
                "whole budget: first wrap it in DistributedDataParallel, or call fully_shard"
            )
        self.pieces = self._cut(model.sizes)
        self.own_pieces = [piece for piece in self.pieces if piece.owner == self.rank]

    def share_of(self, total: int, rank: int | None = None) -> range:
        rank = self.rank if rank is None else rank
        return range(total * rank // self.count, total * (rank + 1) // self.count)

    def _cut(self, sizes: Sequence[int]) -> list[Piece]:
        """They follow the tensors, so the noise is the same for any number of ranks."""
        shares = [self.share_of(sum(sizes), rank) for rank in range(self.count)]
        pieces, offset = [], 0
        for tensor, size in enumerate(sizes):
            for owner, share in enumerate(shares):
                first, end = max(share.start, offset), min(share.stop, offset + size)
                if first < end:
                    pieces.append(Piece(tensor, slice(first - offset, end - offset), first, owner))
            offset += size
        return pieces

    def gather(self, value: Any) -> list[Any]:
        values = [value] * self.count
        if self.count > 1:
            # NCCL sends objects through the current device, which model.to() does not set.
            is_cuda = self._device.type == "cuda"
            with torch.cuda.device(self._device) if is_cuda else contextlib.nullcontext():
                distributed.all_gather_object(values, value)
        return values

    def require_agreement(self, facts: dict[str, Any]) -> None:
        for theirs in self.gather(facts):
            for name in facts:
                if theirs[name] != facts[name]:
                    raise InvalidError(f"the ranks must all have the same {name}", name)

    def add_up(self, values: torch.Tensor, owner: int) -> None:
        """The owner's `values` become the total over the ranks, and the others' are undefined."""
        if self.count > 1:
            distributed.reduce(values, owner)

    def owned_totals(self, sums: Sequence[torch.Tensor]) -> list[torch.Tensor]:
        """From this rank's sums of all pieces, the totals of those that it owns."""
        for piece, part in zip(self.pieces, sums, strict=True):
            self.add_up(part, piece.owner)
        return [s for piece, s in zip(self.pieces, sums, strict=True) if piece.owner == self.rank]

    def broadcast(self, values: torch.Tensor, owner: int) -> None:
        if self.count > 1:
            distributed.broadcast(values, owner)
