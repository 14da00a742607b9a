"""The global generators of PyTorch, NumPy and Python.

A trainer's seed is often public. If records drew from one stream in turn, removing a record would
shift the dropout masks of all later ones, and the stream's state would show the batch's size.
"""

import contextlib
import random
from collections.abc import Iterable, Iterator

import numpy as np
import torch


class Generators:
    """Those of the CPU and of some devices."""

    def __init__(self, devices: Iterable[torch.device] = ()) -> None:
        self._devices = [device for device in dict.fromkeys(devices) if device.type != "cpu"]

    def torch_states(self) -> list[torch.Tensor]:
        on_devices = (torch.get_device_module(each).get_rng_state(each) for each in self._devices)
        return [torch.get_rng_state(), *on_devices]

    def set_torch_states(self, states: list[torch.Tensor]) -> None:
        torch.set_rng_state(states[0])
        for device, state in zip(self._devices, states[1:], strict=True):
            torch.get_device_module(device).set_rng_state(state, device)

    def seed_torch(self, seed: int) -> None:
        torch.default_generator.manual_seed(seed % 2**64)
        for number, device in enumerate(self._devices):
            state = torch.Generator(device).manual_seed((seed + (number << 32)) % 2**64).get_state()
            torch.get_device_module(device).set_rng_state(state, device)

    def seed(self, seed: int) -> None:
        """PyTorch's twister takes the low 32 bits, and NumPy's must not repeat its numbers."""
        self.seed_torch(seed)
        np.random.seed((seed ^ seed >> 32) % 2**32)
        random.seed(seed)

    @contextlib.contextmanager
    def borrowed(self) -> Iterator[None]:
        """The host gets its generators back as they were."""
        states = self.torch_states(), np.random.get_state(legacy=False), random.getstate()
        try:
            yield
        finally:
            self.set_torch_states(states[0])
            np.random.set_state(states[1])
            random.setstate(states[2])


def next_numbers() -> tuple[float, float]:
    """From NumPy and Python. They tell whether those were used since they were seeded."""
    return np.random.random(), random.random()
