"""What the hospitals and the server agree on before they start."""

import gzip
from pathlib import Path

import numpy as np
import torch
from torch import nn

import dpamp

NAME = "fashion"
HOSPITALS = 3
DATA = Path("/usr/share/datasets/fashion-mnist")


def network() -> nn.Module:
    return nn.Sequential(nn.Linear(784, 128), nn.ReLU(), nn.Linear(128, 10))


def plan_in(folder: Path) -> dpamp.Plan:
    return dpamp.Plan.load(folder / "plan.json")


def public_keys_in(folder: Path) -> list[bytes]:
    return [bytes.fromhex(line) for line in (folder / "public-keys.txt").read_text().split()]


def pictures(part: str, share: slice = slice(None)) -> tuple[torch.Tensor, torch.Tensor]:
    """The shift is fixed: subtracting the data's own mean would spend privacy."""

    def read(kind: str, header: int) -> np.ndarray:
        content = gzip.decompress((DATA / f"{part}-{kind}-ubyte.gz").read_bytes())
        return np.frombuffer(content, np.uint8, offset=header)

    pixels = torch.tensor(read("images-idx3", 16).reshape(-1, 784)[share])
    return pixels / 255 - 0.3, torch.tensor(read("labels-idx1", 8)[share]).long()
