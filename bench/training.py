"""What the benchmarks that train share: public text, plans that are found once, and tuning.

They need Debian's wordnet-base and the Python package, which bench/run does not install. So start
them as `python bench/NAME.py FOLDER`, where the folder keeps their plans and results.
"""

import math
import re
import sys
from collections.abc import Callable
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

import dpamp

WORDNET = Path("/usr/share/wordnet")
SYMBOLS = 28  # The letters, the space, and one for anything else.
DELTA = 1e-6
CACHE = Path(sys.argv[1]) / "training"


def entries(part: str) -> list[str]:
    lines = (WORDNET / f"data.{part}").read_text().splitlines()
    return [line for line in lines if line[:1].isdigit()]


def definition(entry: str) -> str:
    return entry.partition("| ")[2].strip()


def symbols(text: str) -> NDArray[np.uint8]:
    plain = re.sub("[^a-z{]", "|", text.lower().replace(" ", "{"))
    return np.frombuffer(plain.encode(), np.uint8) - np.uint8(ord("a"))


def plan_for(is_default: bool, records: int, steps: int, batch: int, epsilon: float) -> dpamp.Plan:
    """The plan that a search finds with its default limits, or DP-SGD's with Poisson batches."""
    if not is_default:
        draft = dpamp.Plan(schedule="poisson", records=records, steps=steps, batch_size=batch)
        return draft.calibrate(epsilon, DELTA)
    CACHE.mkdir(exist_ok=True)
    path = CACHE / f"plan-{records}-{steps}-{batch}-{epsilon:g}.json"
    if not path.exists():
        dpamp.optimize(
            records=records,
            steps=steps,
            batch_size=batch,
            epsilon=epsilon,
            delta=DELTA,
            work=0.05,
            threads=1,
            seed=1,
            output=path,
        )
    return dpamp.Plan.load(path)


def best_rate(loss_at: Callable[[float], float], start: float) -> float:
    """Doubles or halves the rate until both neighbours are worse, then takes the vertex of the
    parabola through those three losses, against the rate's logarithm."""
    losses = {power: loss_at(start * 2.0**power) for power in (0, -1, 1)}
    while (best := min(losses, key=losses.__getitem__)) in (min(losses), max(losses)):
        further = best + (1 if best == max(losses) else -1)
        losses[further] = loss_at(start * 2.0**further)
    below, above = losses[best - 1] - losses[best], losses[best + 1] - losses[best]
    return start * math.exp2(best + (below - above) / (below + above) / 2)
