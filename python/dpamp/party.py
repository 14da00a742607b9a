"""Several parties train one model, and trust no server."""

import dataclasses
from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import DTypeLike, NDArray

from . import _arrays, _c
from .errors import InvalidError
from .plan import Path, Plan


def _joined(public_keys: Sequence[bytes]) -> NDArray[np.uint8]:
    for party, key in enumerate(public_keys):
        if not isinstance(key, bytes) or len(key) != _c.PUBLIC_KEY_BYTES:
            wanted = f"the {_c.PUBLIC_KEY_BYTES} bytes that enrol gave"
            raise InvalidError(f"party {party}'s public key must be {wanted}", "public_keys")
    return np.frombuffer(b"".join(public_keys), np.uint8)


@dataclasses.dataclass(frozen=True)
class Party:
    """Given to a `Run` or a `Training` as `party`, it makes that one party's.

    `path` is the file that `enrol` made. It holds all the party's state, and serves one run: keep
    it as secret as the data, and never copy it or restore it from a backup. `name` names the run.
    `public_keys` are all the parties', in one order, by a way that the server cannot change.
    """

    path: Path
    name: str
    public_keys: Sequence[bytes]

    @staticmethod
    def enrol(path: Path) -> bytes:
        """Creates a party's file with new keys, unless it exists, and gives its public key."""
        key = np.zeros(_c.PUBLIC_KEY_BYTES, np.uint8)
        _c.party_enrol(path, key, len(key))
        return key.tobytes()

    def _open(self, plan: Plan, records: int, parameters: int, options: _c.RunOptions) -> _c.Party:
        keys = _joined(self.public_keys)
        return _c.party_open(
            self.path, self.name, keys, len(keys), plan._handle, records, parameters, options
        )


class Server:
    """Adds up the parties' messages, from `step` on. It holds no secret.

    A party keeps only its last message, so store the model and its step before asking for that
    step's messages. `loss` is the last step's noisy loss, if the plan has a `loss_bound`.
    """

    def __init__(
        self, plan: Plan, parameters: int, name: str, public_keys: Sequence[bytes], step: int = 0
    ) -> None:
        keys = _joined(public_keys)
        self._handle = _c.server_create(None, name, keys, len(keys), plan._handle, parameters, step)
        self._parameters = int(parameters)
        self._has_loss = plan.setting("loss_bound") is not None
        self.loss: float | None = None

    def add(self, message: bytes) -> None:
        """Refuses one that is damaged, of another plan, run, length or step, or a second."""
        array = np.frombuffer(message, np.uint8)
        _c.server_add(self._handle, array, len(array))

    def release(self, *, dtype: DTypeLike = np.float64) -> NDArray[Any]:
        """The step's update, once every party's message has been added."""
        update, loss = np.empty(self._parameters, dtype), np.zeros(1) if self._has_loss else None
        _c.server_release(self._handle, _arrays.type_of("dtype", dtype), update, loss)
        self.loss = None if loss is None else float(loss[0])
        return update
