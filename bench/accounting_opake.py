"""The accountant beside Opake's, on one thread. Opake needs a late Python 3.12.

Opake caches what it has computed, so every call on either side is the first of a fresh process.
"""

import json
import subprocess
import sys
import time
from collections.abc import Callable
from typing import Any

import opake.accounting as core
import opake.api.accounting.dpsgd as dpsgd
from measure import ours, print_table

RATE = 256 / 60000
STEPS = 14063
GRIDS = [2e-2, 1e-2, 5e-3, 2e-3, 1e-3, 7e-4, 5e-4, 4e-4, 3e-4, 2e-4, 1e-4, 5e-5]
ROUNDS = 5
PATIENCE_SECONDS = 3

# Our answers lie about 0.05% above the truth, so this leaves the peer within 0.1% of it.
MOST_RATIO = 1.0005


def run(sigma: float, **cut: int) -> Any:
    return dpsgd.poisson(dpsgd.gaussian(sigma), RATE, **cut) * STEPS


def allocation() -> Any:
    return dpsgd.k_out_of_t(dpsgd.gaussian(1.0), k=1, t=1000, allocation="block")


def distinct_sigmas() -> Any:
    total = core.identity()
    for i in range(200):
        total = total | dpsgd.poisson(dpsgd.gaussian(0.8 + 0.7 * i / 200), 0.01)
    return total


def sigma() -> float:
    budget = core.epsilon_budget(2.3817, 1e-5)
    return float(core.calibrate(budget, run, 0.8, 2.0, tolerance=5e-4).param)


def cut_epsilon() -> float:
    runs = (run(1.1, truncated_batch_size=280, dataset_size=size) for size in (60000, 60001))
    return float(max(each.epsilon_at(1e-5) for each in runs))


def curve(read: Callable[[float], float], last: float) -> float:
    points = [read(last * i / 100) for i in range(101)]
    return points[1]


WORKS: dict[str, Callable[[], float]] = {
    "poisson-epsilon": lambda: run(1.1).epsilon_at(1e-5),
    "poisson-delta": lambda: run(1.1).delta_at(2.0),
    "poisson-sigma": sigma,
    "poisson-curve": lambda: curve(run(1.1).pld().delta_at, 3.8),
    "poisson-tradeoff": lambda: 1 - curve(run(1.1).pld().beta_at, 1.0),
    "cut-epsilon": cut_epsilon,
    "allocation-epsilon": lambda: allocation().epsilon_at(1e-6),
    "distinct-sigmas": lambda: distinct_sigmas().epsilon_at(1e-5),
    "guarantees": lambda: (core.eps_delta(0.0123, 1e-10) * 10000).epsilon_at(1e-5),
}


def time_here(work: str, grid: float) -> None:
    core.set_discretization(discretization=grid)
    start = time.process_time()
    value = WORKS[work]()
    print(json.dumps({"value": value, "seconds": time.process_time() - start}))


def peer(work: str, grid: float) -> Any:
    command = [sys.executable, __file__, sys.argv[1], work, str(grid)]
    return json.loads(subprocess.run(command, check=True, stdout=subprocess.PIPE).stdout)


def row(work: str) -> list[object]:
    """Refine the peer's grid until it is within 0.1%, or too slow to go on; then take turns."""
    mine = ours("bench/accounting", work, 1)
    # On the coarsest grids, its calibration finds no sigma.
    for grid in GRIDS[3:] if work == "poisson-sigma" else GRIDS:
        theirs = peer(work, grid)
        if theirs["value"] <= MOST_RATIO * mine["value"] or theirs["seconds"] > PATIENCE_SECONDS:
            break
    first, seconds = mine["first_seconds"], theirs["seconds"]
    for _ in range(ROUNDS):
        first = min(first, ours("bench/accounting", work, 1)["first_seconds"])
        if seconds < 1:
            seconds = min(seconds, peer(work, grid)["seconds"])
    values = [f"{mine['value']:.5g}", f"{theirs['value']:.5g}"]
    return [work, grid, *values, 1e3 * first, 1e3 * seconds, round(seconds / first)]


def curve_row(curve_work: str, single_work: str) -> list[object]:
    whole, single = (
        ours("bench/accounting", each, 1)["seconds"] for each in (curve_work, single_work)
    )
    return [curve_work, 1e3 * whole, 1e3 * single, whole / single]


def main() -> None:
    header = ["Work", "Grid", "Our answer", "Opake's", "Ours, ms", "Opake, ms", "Ratio"]
    print_table(header, [row(work) for work in WORKS])
    print_table(
        ["Work", "ms", "Its simplest form, ms", "Ratio"],
        [
            curve_row("poisson-curve", "poisson-epsilon"),
            curve_row("poisson-tradeoff", "poisson-epsilon"),
            curve_row("allocation-curve", "allocation-epsilon"),
            curve_row("allocation-delta", "allocation-epsilon"),
            curve_row("decaying-cut-sigma", "steady-cut-sigma"),
        ],
    )


if __name__ == "__main__":
    if len(sys.argv) > 2:
        time_here(sys.argv[2], float(sys.argv[3]))
    else:
        main()
