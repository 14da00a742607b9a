"""An optimizer that sees only private updates."""

from collections.abc import Callable
from typing import Any

import torch

from ..errors import InvalidError, OutOfOrderError, UnsupportedError
from ._loader import Loader
from ._mechanism import Mechanism
from ._model import Model
from ._training import Progress

RUN_KEY = "dpamp_run"


class PrivateOptimizer(torch.optim.Optimizer, Progress):
    """Wraps `original`, and shares its parameter groups, state and hooks.

    `stepped` says whether the last `step` ended a batch and moved the weights. Save a checkpoint,
    or change the model, only then.
    """

    # A GradScaler then sets `found_inf` and calls `step`, and never skips it unseen.
    _step_supports_amp_scaling = True

    def __init__(self, model: Model, mechanism: Mechanism, loader: Loader) -> None:
        self.original = model.optimizer
        self.stepped = False
        self._model, self._mechanism, self._loader = model, mechanism, loader
        self._has_private_update = False
        self._guard = self.original.register_step_pre_hook(self._refuse_plain_step)
        vars(self.original)["_opt_called"] = True  # Or a scheduler warns after the first record.
        model.isolate()

    def __getattr__(self, name: str) -> Any:
        return getattr(self.original, name)

    def __reduce__(self) -> Any:
        raise TypeError("a private optimizer cannot be copied or pickled: save its state_dict()")

    def __repr__(self) -> str:
        return f"PrivateOptimizer({self.original!r})"

    def _refuse_plain_step(self, *_: object) -> None:
        if not self._has_private_update:
            raise OutOfOrderError("this step has no noise: use the optimizer from make_private")

    def zero_grad(self, set_to_none: bool = True) -> None:
        """Drops all gradients. The loader does so too, before each record."""
        self._model.clear_gradients()

    def step(self, closure: Callable[[], Any] | None = None) -> Any:
        """Clips the record's gradient. After a batch's last record, adds noise and updates."""
        if vars(self).pop("found_inf", None) is not None:
            raise UnsupportedError(
                "a GradScaler sets its scale by gradients that have no noise, and the run would "
                "clip the scaled ones: train without it, in bfloat16 or float32"
            )
        if not self._loader._is_drawn:
            raise OutOfOrderError("the step is repeated, or its record is not from the loader")
        with torch.enable_grad():
            loss = None if closure is None else closure()
        self.stepped = self._loader._add()
        if self.stepped:
            self._mechanism.release()
            self._has_private_update = True
            try:
                self.original.step()
            finally:
                self._has_private_update = False
        if self._loader._is_finished:
            self.remove_hooks()
        return loss

    def remove_hooks(self) -> None:
        """Makes the model and the original optimizer plain again, as the plan's last step does."""
        self._model.rejoin()
        self._loader._borrowed.close()
        self._guard.remove()

    def state_dict(self) -> dict[str, Any]:
        """The original's state and the run's, between steps.

        It holds the key, with which the noise can be removed. Keep it as secret as the data.
        """
        if self._loader._is_in_step:
            raise OutOfOrderError("a batch is under way: save only if optimizer.stepped")
        return {**self.original.state_dict(), RUN_KEY: self._mechanism.state()}

    def load_state_dict(self, state_dict: dict[str, Any], *, step: int | None = None) -> None:
        """Resumes a run straight after `make_private`, as `Training.load_state_dict` does."""
        if RUN_KEY not in state_dict:
            raise InvalidError("the state holds no run: load a plain state before make_private")
        self._mechanism.resume(state_dict[RUN_KEY], step)
        self.original.load_state_dict({k: v for k, v in state_dict.items() if k != RUN_KEY})
        if self._loader._is_finished:
            self.remove_hooks()
