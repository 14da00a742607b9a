"""Compare the schedules' errors under one budget, as a table and two plots."""

from typing import Any

import matplotlib.pyplot as plt
from measure import FIGURES, ours, print_table

BASE = {"steps": 1024, "participations": 4, "epsilon": 4, "delta": 1e-5}
VARIED = {"steps": (256, 4096), "participations": (2, 16), "epsilon": (1, 8)}
BY_PLD = ["poisson", "allocation", "fixed", "cyclic-poisson", "cyclic-allocation"]
SAMPLED = ["balls-in-bins", "nested-allocation", "minsep-allocation"]
ONLY_AT_BASE = ["minsep-allocation-wrap", "minsep-poisson"]
PLOTTED = ["cyclic-poisson", "cyclic-allocation", *SAMPLED]


def best_bands(schedule: str, **flags: object) -> Any:
    return dpamp("optimize", schedule=schedule, **{**BASE, "max-bands": 16384, **flags})


def dpamp(command: str, **flags: object) -> Any:
    arguments = [part for name, value in flags.items() for part in (f"--{name}", value)]
    return ours("tools/dpamp", command, *arguments, "--seed", 1, "--threads", 2, "--json")


def cell(best: Any) -> str:
    return f"{best['rmse']:.2f} ({best['bands']})"


def print_errors(base: dict[str, Any]) -> None:
    """Each cell is a proven RMSE, with the bands that the search chose."""
    columns = {"base": base}
    for name, values in VARIED.items():
        for value in values:
            columns[f"{name} {value}"] = {
                schedule: best_bands(schedule, **{name: value}) for schedule in BY_PLD + SAMPLED
            }
    rows = [
        [schedule, *(cell(best[schedule]) if schedule in best else "" for best in columns.values())]
        for schedule in base
    ]
    for worse, better in [
        ("cyclic-poisson", "cyclic-allocation"),
        ("cyclic-allocation", "minsep-allocation"),
    ]:
        ratios = (best[worse]["rmse"] / best[better]["rmse"] for best in columns.values())
        rows.append([f"{worse} over {better}", *(f"{ratio:.2f}" for ratio in ratios)])
    print_table(["Schedule", *columns], rows)


def plan_flags(best: Any, bands: int) -> dict[str, object]:
    """The best plan's schedule with these bands, and the same product of decay and bands."""
    flags = {"steps": BASE["steps"], "participations": BASE["participations"], "bands": bands}
    if best.get("decay", -1) > 0:
        flags["decay"] = best["decay"] * best["bands"] / bands
    return {"schedule": best["schedule"], **flags}


def save(name: str, title: str) -> None:
    plt.title(title, fontsize="medium")
    plt.grid(alpha=0.3)
    plt.legend(loc="upper left", bbox_to_anchor=(1, 1))
    plt.savefig(FIGURES / name, dpi=90, bbox_inches="tight")
    plt.close()


def plot_bands(base: dict[str, Any]) -> None:
    bands = [8, 16, 32, 64, 128, 256]
    budget = {"epsilon": BASE["epsilon"], "delta": BASE["delta"]}
    for schedule in PLOTTED:
        plans = (plan_flags(base[schedule], count) for count in bands)
        errors = [dpamp("calibrate", **plan, **budget)["rmse"] for plan in plans]
        plt.semilogx(bands, errors, marker="o", label=schedule, base=2)
    plt.xticks(bands, [str(count) for count in bands])
    plt.xlabel("bands")
    plt.ylabel("proven RMSE")
    save("rmse-by-bands.png", "1,024 steps, 4 participations, epsilon 4, delta 1e-5")


def plot_curves(base: dict[str, Any]) -> None:
    """Each schedule's best plan, with its sigma scaled to the least error of all."""
    rmse = base["minsep-allocation"]["rmse"]
    epsilons = [0.5 * i for i in range(19)]
    for schedule in PLOTTED:
        best = base[schedule]
        flags = {**plan_flags(best, best["bands"]), "sigma": best["sigma"] * rmse / best["rmse"]}
        if schedule in SAMPLED:
            flags["samples"] = 20000
        key = "estimate" if schedule in SAMPLED else "delta"
        deltas = []
        for epsilon in epsilons:
            deltas.append(dpamp("delta", **flags, epsilon=epsilon)[key])
            if deltas[-1] < 1e-9:
                break
        label = f"{schedule} (estimate)" if schedule in SAMPLED else schedule
        plt.semilogy(epsilons[: len(deltas)], deltas, label=label)
    plt.ylim(1e-9, 1)
    plt.xlabel("epsilon")
    plt.ylabel("delta")
    save("curves-by-schedule.png", f"1,024 steps, 4 participations, each at an RMSE of {rmse:.2f}")


def main() -> None:
    base = {schedule: best_bands(schedule) for schedule in BY_PLD + SAMPLED + ONLY_AT_BASE}
    plot_bands(base)
    plot_curves(base)
    print_errors(base)


if __name__ == "__main__":
    main()
