"""A checkpoint's secret part, which holds the key.

It is a file beside the checkpoint's folder, because people, reporters and hub strategies upload
such folders whole. Its name begins as theirs do, so a push of the output folder leaves it out.
"""

import json
import os
import tempfile
from pathlib import Path
from typing import Any

import torch

from ..errors import InvalidError
from ._account import RUN, Account

STATE = "trainer_state.json"


def account_of(checkpoint: Path) -> Account:
    for name in STATE, RUN:
        if not (checkpoint / name).is_file():
            raise InvalidError(
                f"{checkpoint} has no {name}, so it is not a whole checkpoint of a private run. "
                "To begin a new run from its weights, load them with from_pretrained",
                "resume_from_checkpoint",
            )
    return Account.load(checkpoint)


def _secrets_in(folder: Path, account: Account) -> dict[int, Path]:
    paths = folder.glob(f"checkpoint-*.{account.name}.secret")
    return {_step_of(path): path for path in paths}


def _step_of(path: Path) -> int:
    number = path.name.removeprefix("checkpoint-").partition(".")[0]
    return int(number) if number.isdecimal() else -1


def save_secret(folder: Path, step: int, account: Account, state: dict[str, Any]) -> None:
    """Whole or not at all, and for its owner alone to read."""
    folder.mkdir(parents=True, exist_ok=True)
    descriptor, draft = tempfile.mkstemp(".secret", "checkpoint-draft.", folder)
    try:
        with open(descriptor, "wb") as file:
            torch.save(state, file)
        os.replace(draft, folder / f"checkpoint-{step}.{account.name}.secret")
    finally:
        Path(draft).unlink(missing_ok=True)


def delete_secrets(folder: Path, account: Account, steps_done: int) -> None:
    """Those of earlier checkpoints that are gone, or all once the run is finished."""
    for step, path in _secrets_in(folder, account).items():
        is_gone = step < steps_done and not (folder / f"checkpoint-{step}").exists()
        if is_gone or steps_done == account.plan.steps:
            path.unlink(missing_ok=True)


def _later_ones(folder: Path, step: int, account: Account) -> list[Path]:
    later = [path for its_step, path in _secrets_in(folder, account).items() if its_step > step]
    for path in folder.glob(f"checkpoint-*/{RUN}"):
        if _step_of(path.parent) > step and account.name.encode() in path.read_bytes():
            later.append(path.parent)
    return later


def load_secret(checkpoint: Path, account: Account, output: Path) -> dict[str, Any] | None:
    """None if the run is finished. It refuses to take steps again that are known to be spent."""
    step = json.loads((checkpoint / STATE).read_text())["global_step"]
    folders = {checkpoint.absolute().parent, output.absolute()}
    if later := sorted(path for each in folders for path in _later_ones(each, step, account)):
        raise InvalidError(
            f"the run went on after {checkpoint}, to {', '.join(map(str, later))}. Those steps "
            "would be spent twice and counted once: resume from the latest checkpoint. If its "
            "saving was cut short, delete what is named here, and count those steps yourself",
            "resume_from_checkpoint",
        )
    if step == account.plan.steps:
        return None
    path = _secrets_in(checkpoint.absolute().parent, account).get(step)
    if path is None:
        raise InvalidError(
            f"the run's key, checkpoint-{step}.{account.name}.secret, is not beside {checkpoint}. "
            "It is never pushed or saved under save_only_model, and is deleted when the run ends",
            "resume_from_checkpoint",
        )
    state: dict[str, Any] = torch.load(path, weights_only=True)
    return state
