"""Compare the schedules' errors under one budget."""

from typing import Any

from measure import ours, print_table

BASE = {"steps": 1024, "participations": 4, "epsilon": 4, "delta": 1e-5}
BY_PLD = ["poisson", "allocation", "fixed", "cyclic-poisson", "cyclic-allocation"]
SAMPLED = ["balls-in-bins", "nested-allocation", "minsep-poisson"]
SEPARATED = ["minsep-allocation-wrap", "minsep-allocation"]


def dpamp(command: str, **flags: object) -> Any:
    arguments = [part for name, value in flags.items() for part in (f"--{name}", value)]
    return ours("tools/dpamp", command, *arguments, "--seed", 1, "--threads", 2, "--json")


def main() -> None:
    rows = []
    for schedule in BY_PLD + SAMPLED + SEPARATED:
        best = dpamp("optimize", schedule=schedule, **{**BASE, "max-bands": 16384})
        rows.append([schedule, best["bands"], f"{best['rmse']:.2f}"])
    print_table(["Schedule", "Bands", "RMSE"], rows)


if __name__ == "__main__":
    main()
