"""Fashion-MNIST test accuracy of the example trainers, each plan at its own best learning rate."""

import functools
import re
import statistics
import subprocess
import sys
import tempfile
from pathlib import Path

from measure import ours, print_table

TUNING_SEEDS = (101, 102)
REPORTED_SEEDS = (1, 2, 3, 4, 5)
RUN = ("--records", 60000, "--steps", 1024, "--epsilon", 4, "--delta", 1e-5)
SCORE_COLUMNS = ("Learning rate", "Accuracy, %", "Least to most")


@functools.cache
def train(command: tuple[str, ...], rate: float, seed: int) -> list[float]:
    """The accuracy of each model that an example trains."""
    program = Path(sys.argv[1]) / "docs" / "examples" / command[0]
    words = [str(program), *command[1:], "--learning-rate", str(rate), "--seed", str(seed)]
    output = subprocess.run(words, check=True, stdout=subprocess.PIPE, text=True).stdout
    return [float(found) for found in re.findall(r"test accuracy (.*)%", output)]


def tune(command: tuple[str, ...], model: int) -> float:
    """Climb through the powers of sqrt(2) until a rate beats two neighbours on each side."""

    def quality(power: int) -> float:
        return sum(train(command, 2 ** (power / 2), seed)[model] for seed in TUNING_SEEDS)

    power = 2
    while (best := max([power, power - 1, power + 1, power - 2, power + 2], key=quality)) != power:
        power = best
    return float(2 ** (power / 2))


def scores(*command: str, model: int = 0) -> tuple[float, str, str]:
    rate = tune(command, model)
    found = [train(command, rate, seed)[model] for seed in REPORTED_SEEDS]
    return rate, f"{statistics.mean(found):.2f}", f"{min(found):.2f} to {max(found):.2f}"


def compare_taps(folder: Path) -> None:
    plans = {
        "DP-SGD": "--schedule poisson --release exact",
        "three taps": "--schedule minsep-allocation --separation 128 --taps 1:0.57,6:0.21,30:0.09",
    }
    rows = []
    for number, (name, settings) in enumerate(plans.items()):
        plan = str(folder / f"network-{number}.json")
        flags = (*RUN, *settings.split(), "--participations", 4, "--output", plan, "--json")
        found = ours("tools/dpamp", "calibrate", *flags)
        rows.append([name, found["sigma"], found["rmse"], *scores("fashion_mlp", "--plan", plan)])
    print_table(["Noise", "Sigma", "RMSE", *SCORE_COLUMNS], rows)


def compare_schedules(folder: Path) -> None:
    rows = []
    searches = [("--schedule", "poisson"), ("--schedule", "cyclic-poisson"), ()]
    for number, search in enumerate(searches):
        plan = str(folder / f"schedule-{number}.json")
        flags = (
            *RUN,
            *search,
            "--max-bands",
            1024,
            "--participations",
            4,
            "--output",
            plan,
            "--json",
        )
        found = ours("tools/dpamp", "optimize", *flags)
        settings = [found[key] for key in ("schedule", "bands", "sigma", "rmse")]
        rows.append([*settings, *scores("fashion_train", "--plan", plan)])
    print_table(["Schedule", "Bands", "Sigma", "RMSE", *SCORE_COLUMNS], rows)


def compare_padding(folder: Path) -> None:
    rows = []
    for size in (16, 64, 256):
        padded, direct = (str(folder / f"{name}-{size}.json") for name in ("padded", "direct"))
        flags = (*RUN, "--max-batch", size, "--schedule", "poisson", "--json")
        found = ours("tools/dpamp", "pad", *flags, "--output", padded)
        ours("tools/dpamp", "calibrate", *flags, "--rate", found["direct_rate"], "--output", direct)
        for name, plan, key in [("dummies", padded, ""), ("direct", direct, "direct_")]:
            noise = found[key + "noise_per_record"]
            rows.append([size, name, noise, *scores("fashion_train", "--plan", plan)])
    print_table(["Maximum batch", "Accounting", "Noise per kept record", *SCORE_COLUMNS], rows)


def compare_split() -> None:
    rows = [
        [name, *scores("fashion_split", "--epsilon", "1", model=model)]
        for model, name in enumerate(["split, with amplification", "split, without"])
    ]
    rows.append(["logistic regression", *scores("fashion_train", "--epsilon", "1")])
    print_table(["Model", *SCORE_COLUMNS], rows)


with tempfile.TemporaryDirectory() as plans:
    compare_taps(Path(plans))
    compare_schedules(Path(plans))
    compare_padding(Path(plans))
compare_split()
