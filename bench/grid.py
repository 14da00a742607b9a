"""Plan real runs with the default budget for work: time, memory, and the gap to the pilot.

Further arguments are the numbers of the rows to run, from 0.
"""

import json
import os
import subprocess
import sys
import time
from pathlib import Path
from typing import Any

from measure import print_table

BATCH = 1024
SCHEDULE = "minsep-allocation"

# Steps, epochs, epsilon and delta.
RUNS = [
    (1_000, 0.1, 0.5, 1e-5),
    (1_000, 100, 16, 1e-12),
    (10_000, 2.5, 4, 1e-8),
    (10_000, 20, 0.5, 1e-12),
    (100_000, 0.5, 16, 1e-12),
    (100_000, 8, 2, 1e-7),
    (1_000_000, 1, 8, 1e-12),
    (1_000_000, 100, 0.5, 1e-5),
]


def measured(*arguments: object) -> tuple[Any, list[float]]:
    """The command's answer on two threads, with its elapsed and processor seconds and peak MB."""
    command = [Path(sys.argv[1]) / "tools/dpamp", *arguments, "--seed", 1, "--threads", 2, "--json"]
    start = time.perf_counter()
    with subprocess.Popen(list(map(str, command)), stdout=subprocess.PIPE) as child:
        assert child.stdout is not None
        answer = json.load(child.stdout)
        usage = os.wait4(child.pid, 0)[2]
    elapsed = time.perf_counter() - start
    return answer, [elapsed, usage.ru_utime + usage.ru_stime, round(usage.ru_maxrss / 1024)]


def row(command: str, answer: Any, costs: list[float]) -> list[object]:
    pilot = answer.get("pilot_estimate")
    gap = f"{answer['sigma'] / pilot - 1:.1%}" if pilot else ""
    schedule = answer.get("schedule", SCHEDULE)
    return [command, schedule, answer["kind"], answer["rmse"], gap, *costs]


def taps_for(separation: int) -> str:
    """Lags in geometric progression up to a quarter of the separation."""
    last = max(separation // 4, 4)
    weights = (0.57, 0.21, 0.09) if separation < 1000 else (0.75, 0.17, 0.06)
    return f"1:{weights[0]},{round(last**0.5)}:{weights[1]},{last}:{weights[2]}"


def print_cost_of_searching() -> None:
    """A search beside one calibration of the plan that it finds."""
    run = ["--steps", 1024, "--participations", 4, "--epsilon", 4, "--delta", 1e-5]
    best, searching = measured("optimize", *run)
    taps = ",".join(f"{lag}:{weight}" for lag, weight in best["taps"])
    plan = ["--schedule", best["schedule"], "--separation", best["separation"], "--taps", taps]
    calibrating = measured("calibrate", *run, *plan)[1]
    figures = [best["rmse"], searching[1], calibrating[1], searching[1] / calibrating[1]]
    print_table(["RMSE", "optimize, s", "calibrate, s", "Ratio"], [figures])


if __name__ == "__main__":
    print_cost_of_searching()
    rows = []
    for index in map(int, sys.argv[2:]) if sys.argv[2:] else range(len(RUNS)):
        steps, epochs, epsilon, delta = RUNS[index]
        run = ["--records", round(steps * BATCH / epochs), "--batch-size", BATCH]
        run += ["--epochs", epochs, "--epsilon", epsilon, "--delta", delta]
        separation = int(steps / max(epochs, 1) / 2)
        plan = ["--schedule", SCHEDULE, "--separation", separation]
        label = [f"{steps:,}", epochs, epsilon, delta]
        calibrated = measured("calibrate", *run, *plan, "--taps", taps_for(separation))
        best = measured("optimize", *run)
        rows += [label + row("calibrate", *calibrated), label + row("optimize", *best)]
    header = ["Steps", "Epochs", "Epsilon", "Delta", "Command", "Schedule", "Kind", "RMSE"]
    print_table([*header, "Sigma over the pilot's", "Elapsed, s", "Processor, s", "Peak MB"], rows)
