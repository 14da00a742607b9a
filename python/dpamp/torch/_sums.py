"""Clips gradients and adds them up."""

import ctypes
from collections.abc import Sequence

import torch

from .. import _c
from ..run import Run
from ._gradients import Gradient
from ._ranks import Piece, Ranks
from ._release import typed


class LibrarySums:
    """The run's own, for gradients on the CPU, which it reads where they lie."""

    def __init__(self, run: Run, sizes: Sequence[int], ranks: Ranks) -> None:
        self._run, self._sizes, self._ranks = run, sizes, ranks
        self._listed = _c.gradients_create(run._handle)

    def add(self, slots: range, gradients: Sequence[Gradient]) -> None:
        if not slots:
            return
        listed, alive = self._listed, []

        def lent(tensor: torch.Tensor) -> tuple[_c.Type, ctypes.c_void_p]:
            alive.append(tensor.cpu().resolve_neg().contiguous())
            return typed(alive[-1])

        _c.gradients_clear(listed)
        for tensor, (gradient, size) in enumerate(zip(gradients, self._sizes, strict=True)):
            for left, right in gradient.products:
                sides = *lent(right), right.shape[2], *lent(left), left.shape[2]
                _c.gradients_add_linear(listed, tensor, left.shape[1], *sides)
            for indices, vectors in gradient.lookups:
                alive.append(indices.contiguous())
                arrays = alive[-1].numpy(), *lent(vectors)
                _c.gradients_add_embedding(
                    listed, tensor, indices.shape[1], *arrays, vectors.shape[2]
                )
            if not gradient.tensors():
                _c.gradients_set_zero(listed, tensor)
            elif gradient.rows is not None and (gradient.products or gradient.lookups):
                _c.gradients_add_bias(listed, tensor, 1, *lent(gradient.rows), size)
            elif gradient.rows is not None:
                _c.gradients_set_rows(listed, tensor, *lent(gradient.rows), size)
        _c.run_accumulate(self._run._handle, slots.start, len(slots), listed)

    def totals(self, pieces: Sequence[Piece]) -> list[torch.Tensor]:
        """For each piece that this rank owns, the sums over the whole batch."""
        sums = torch.from_numpy(self._run.clipped_sum()).split([each.size for each in pieces])
        for piece, part in zip(pieces, sums, strict=True):
            self._ranks.add_up(part, piece.owner)
        return [s for piece, s in zip(pieces, sums, strict=True) if piece.owner == self._ranks.rank]
