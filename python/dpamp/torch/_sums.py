"""The two places where clipped gradients are added up, as whole numbers. Both give the same."""

import ctypes
import itertools
from collections.abc import Iterator, Sequence

import numpy as np
import torch

from .. import _c
from ..run import Run
from ._gradients import Gradient
from ._masks import mask_of, splits_the_model
from ._model import Model
from ._ranks import Piece, Ranks
from ._release import typed

NUMBERS_AT_A_TIME = 2**22


class LibrarySums:
    """The run's own, for gradients on the CPU, which it reads where they lie."""

    def __init__(self, run: Run, model: Model, ranks: Ranks) -> None:
        self._run, self._sizes, self._ranks = run, model.sizes, ranks
        self._listed = _c.gradients_create(run._handle)

    def add(self, slots: range, gradients: Sequence[Gradient]) -> None:
        if not slots:
            return
        listed, alive = self._listed, []

        def lent(tensor: torch.Tensor) -> tuple[_c.Type, ctypes.c_void_p]:
            alive.append(tensor.resolve_neg().contiguous())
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

    def totals(self) -> list[torch.Tensor]:
        """For each piece that this rank owns, the sums over the whole batch."""
        pieces = self._ranks.pieces
        sums = torch.from_numpy(self._run.whole_sum()).split([each.size for each in pieces])
        return self._ranks.owned_totals(sums)


def _blocks(*matrices: torch.Tensor) -> Iterator[tuple[torch.Tensor, ...]]:
    """A few columns at a time, since a change of type makes a copy."""
    columns = max(NUMBERS_AT_A_TIME // len(matrices[0]), 1)
    return zip(*(each.split(columns, dim=-1) for each in matrices), strict=True)


def _norms(rows: torch.Tensor) -> torch.Tensor:
    parts = [torch.linalg.vector_norm(x, dim=1, dtype=torch.float64) for (x,) in _blocks(rows)]
    return torch.linalg.vector_norm(torch.stack(parts), dim=0)


def _add_whole(total: torch.Tensor, rows: torch.Tensor, factors: torch.Tensor) -> None:
    """As dpamp_run_whole_factors() prescribes. A row whose factor is 0 may hold NaN."""
    factors = factors.to(rows.device)[:, None]
    for block, part in _blocks(rows, total):
        products = (block * factors).float().masked_fill_(factors == 0, 0)
        part += products.to(torch.int32).sum(0, dtype=total.dtype)


class DeviceSums:
    """Sums beside the gradients, which must be rows. Only norms and factors travel to the CPU.

    For a sharded model a rank keeps only the pieces that it owns, and is sent them after each pass.
    """

    def __init__(self, run: Run, model: Model, ranks: Ranks) -> None:
        self._run, self._model, self._ranks = run, model, ranks
        self._type = getattr(torch, run.sum_dtype.name)
        self._sums: dict[int, torch.Tensor] = {}

    def _zeros(self, piece: Piece) -> torch.Tensor:
        device = self._model.devices[piece.tensor]
        return torch.zeros(piece.size, dtype=self._type, device=device)

    def _sum_of(self, piece: Piece) -> torch.Tensor:
        if piece.first not in self._sums:
            self._sums[piece.first] = self._zeros(piece)
        return self._sums[piece.first]

    def _zero_outside_masks(self, slots: range, matrices: dict[int, torch.Tensor]) -> None:
        dropped = ~np.stack([mask_of(self._run, slot) for slot in slots])
        starts, first = [0, *itertools.accumulate(self._model.sizes)], 0
        for tensor, rows in matrices.items():
            matrices[tensor] = rows.clone()  # Autograd may give two parameters one tensor.
        for size, part in self._run.plan.setting("partition"):
            for tensor, rows in matrices.items() if part != "shared" else ():
                begin, end = (max(each - starts[tensor], 0) for each in (first, first + size))
                if begin < min(end, rows.shape[1]):
                    is_dropped = torch.from_numpy(dropped[:, part, None]).to(rows.device)
                    rows[:, begin:end].masked_fill_(is_dropped, 0)
            first += size

    def _factors(self, slots: range, matrices: dict[int, torch.Tensor]) -> torch.Tensor:
        shape, device = (len(self._model.sizes), len(slots)), self._model.device
        norms = torch.zeros(shape, dtype=torch.float64, device=device)
        for tensor, rows in matrices.items():
            norms[tensor] = _norms(rows)
        factors = np.zeros(shape, np.float32)
        _c.run_whole_factors(
            self._run._handle, slots.start, len(slots), norms.cpu().numpy(), factors
        )
        return torch.from_numpy(factors).to(device)

    def add(self, slots: range, gradients: Sequence[Gradient]) -> None:
        matrices = {
            tensor: each.rows.reshape(len(slots), -1)
            for tensor, each in enumerate(gradients)
            if slots and each.rows is not None
        }
        if slots:
            if splits_the_model(self._run.plan):
                self._zero_outside_masks(slots, matrices)
            factors = self._factors(slots, matrices)
        for piece in self._ranks.pieces:
            is_kept = not self._model.sharded or piece.owner == self._ranks.rank
            total = self._sum_of(piece) if is_kept else self._zeros(piece)
            if piece.tensor in matrices:
                _add_whole(total, matrices[piece.tensor][:, piece.part], factors[piece.tensor])
            if self._model.sharded:
                self._ranks.add_up(total, piece.owner)

    def totals(self) -> list[torch.Tensor]:
        """As for `LibrarySums`. The next step starts from zeros."""
        ranks = self._ranks
        if self._model.sharded:
            totals = [self._sum_of(piece) for piece in ranks.own_pieces]
        else:
            totals = ranks.owned_totals([self._sum_of(piece) for piece in ranks.pieces])
        self._sums = {}
        return totals


def library_can_read(model: Model) -> bool:
    return not model.sharded and all(each.type == "cpu" for each in model.devices)
