"""The two places where a rank's sums can become its pieces of the update."""

import ctypes
from collections.abc import Callable, Sequence
from typing import TypeAlias

import torch

from .. import _c
from ..errors import UnsupportedError
from ..run import Run

TYPES = {
    torch.float64: _c.Type.FLOAT64,
    torch.float32: _c.Type.FLOAT32,
    torch.bfloat16: _c.Type.BFLOAT16,
    torch.float16: _c.Type.FLOAT16,
    torch.int32: _c.Type.INT32,
    torch.int64: _c.Type.INT64,
}

Job: TypeAlias = tuple[int, torch.Tensor, torch.Tensor]
"""The first coordinate, the sums, and the update to fill. Both are flat and contiguous."""

Release: TypeAlias = Callable[[Sequence[Job]], None]


def typed(tensor: torch.Tensor) -> tuple[_c.Type, ctypes.c_void_p]:
    """A contiguous tensor as the library takes it. It must outlast the call that reads it."""
    return TYPES[tensor.dtype], ctypes.c_void_p(tensor.data_ptr())


def on_cpu(run: Run) -> Release:
    def release(jobs: Sequence[Job]) -> None:
        for first, sums, update in jobs:
            here = sums.cpu()
            result = update if update.is_cpu else torch.empty_like(update, device="cpu")
            _c.run_release(run._handle, first, len(sums), *typed(here), *typed(result))
            update.copy_(result)

    return release


def on_gpu(run: Run, device: torch.device) -> Release:
    """UnsupportedError says why the device or the plan rules it out."""
    if device.type != "cuda":
        raise UnsupportedError(f"libdpamp has no release for the device {device}")
    try:
        from .. import _c_cuda as cuda  # Only a build with CUDA has its library.
    except OSError as absence:
        raise UnsupportedError(f"libdpamp-cuda did not load: {absence}") from absence
    handle = cuda.cuda_create(run._handle, device.index)

    def release(jobs: Sequence[Job]) -> None:
        here = [sums.to(device) for _, sums, _ in jobs]  # A model may span several devices.
        for (first, _, update), sums in zip(jobs, here, strict=True):
            cuda.cuda_queue_sums(handle, first, len(sums), *typed(sums), *typed(update))
        cuda.cuda_release(handle, ctypes.c_void_p(torch.cuda.current_stream(device).cuda_stream))

    return release
