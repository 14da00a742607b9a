"""Measure the proven error against the noise's memory and draws, as a table and a plot."""

from typing import Any

import matplotlib.pyplot as plt
from measure import FIGURES, print_table
from schedules import BASE, dpamp

SEARCHED = {"schedule": "minsep-allocation", "work": 0.2}
LAMBDAS = [0.9, 0.93, 0.95]


def searched(**limits: int) -> Any:
    flags = {name.replace("_", "-"): value for name, value in limits.items()}
    return dpamp("optimize", **BASE, **SEARCHED, **flags)


def preset(name: str) -> Any:
    plan = {key: BASE[key] for key in ("steps", "participations")}
    costs = dpamp("describe", schedule="balls-in-bins", preset=name, **plan)
    return {**costs, **dpamp("calibrate", schedule="balls-in-bins", preset=name, **BASE)}


def measure() -> dict[str, list[Any]]:
    lambdas = (preset(f"lambda-cgd:{weight}") for weight in LAMBDAS)
    return {
        "DP-SGD": [dpamp("optimize", schedule="poisson", bands=1, **BASE)],
        "lambda-CGD": [min(lambdas, key=lambda plan: plan["rmse"])],
        "BISR": [preset(f"bisr:{bandwidth}") for bandwidth in (4, 16, 64)],
        "BLT": [preset(f"blt:{buffers}") for buffers in (1, 2)],
        "taps": [searched(max_draws=draws) for draws in (2, 3, 4, 6)],
        "buffers": [searched(state_bytes=held, max_draws=1) for held in (8, 16)],
        "bands": [searched(bands=bands) for bands in (8, 32, 128)],
    }


def plot_panel(axes: Any, families: dict[str, list[Any]], cost: str, costless: str) -> None:
    """Show the plans that have the least of the other cost."""
    least = families["DP-SGD"][0][costless]
    for index, (name, plans) in enumerate(families.items()):
        shown = [plan for plan in plans if plan[costless] == least]
        if shown:
            axes.plot(
                [plan[cost] for plan in shown],
                [plan["rmse"] for plan in shown],
                "o-" if shown[0]["schedule"] == SEARCHED["schedule"] else "s--",
                color=f"C{index}",
                label=f"{name}, {shown[0]['schedule']}",
            )
    axes.set_ylim(0, 14)
    axes.grid(alpha=0.3)
    axes.legend()


def plot(families: dict[str, list[Any]]) -> None:
    figure, (by_draws, by_bytes) = plt.subplots(1, 2, figsize=(10, 4), sharey=True)
    plot_panel(by_draws, families, "draws", "state_bytes")
    by_draws.set_xscale("log", base=2)
    draws = [1, 2, 4, 8, 16, 32, 64]
    by_draws.set_xticks(draws, [str(count) for count in draws])
    by_draws.set(
        title="No memory", xlabel="draws for each parameter and step", ylabel="proven RMSE"
    )
    plot_panel(by_bytes, families, "state_bytes", "draws")
    by_bytes.set_xscale("symlog", base=2, linthresh=8)
    held = [0, 8, 16, 56, 248, 1016]
    by_bytes.set_xticks(held, [str(count) for count in held])
    by_bytes.set(title="One draw", xlabel="bytes for each parameter", xlim=(-2, 1400))
    figure.suptitle("1,024 steps, 4 participations, epsilon 4, delta 1e-5", fontsize="medium")
    figure.tight_layout()
    figure.savefig(FIGURES / "rmse-by-cost.png", dpi=90)


def main() -> None:
    families = measure()
    plot(families)
    rows = [
        [name, f"`{plan['schedule']}`", plan["state_bytes"], plan["draws"], f"{plan['rmse']:.2f}"]
        for name, plans in families.items()
        for plan in plans
    ]
    print_table(["Noise", "Schedule", "Bytes", "Draws", "RMSE"], rows)


if __name__ == "__main__":
    main()
