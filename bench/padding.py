"""Dummies beside direct accounting for truncation, and beside privatising each count on its own."""

import math
import resource
from collections.abc import Callable
from typing import Any

import matplotlib.pyplot as plt
from dp_accounting.pld import privacy_loss_distribution as pld
from measure import FIGURES, ours, print_table

RECORDS = 50_000
STEPS = 2_000
DELTA = 1e-5
MAX_BATCHES = [16, 64, 256, 1024, 4096, 16384]
EPSILONS = [1, 4, 16]

# Each way of hiding the counts may raise sigma by this factor.
ALLOWANCE = 1.05


def dpamp(command: str, **flags: object) -> Any:
    words = [word for name, value in flags.items() for word in (f"--{name}", value)]
    return ours("tools/dpamp", command, "--json", *(str(word).replace("_", "-") for word in words))


def pad(schedule: str, max_batch: int, epsilon: float) -> Any:
    before = resource.getrusage(resource.RUSAGE_CHILDREN)
    found = dpamp(
        "pad",
        schedule=schedule,
        records=RECORDS,
        max_batch=max_batch,
        steps=STEPS,
        epsilon=epsilon,
        delta=DELTA,
        threads=1,
    )
    after = resource.getrusage(resource.RUSAGE_CHILDREN)
    found["seconds"] = after.ru_utime + after.ru_stime - before.ru_utime - before.ru_stime
    found["ratio"] = found["noise_per_record"] / found["direct_noise_per_record"]
    return found


def compare_with_direct() -> None:
    figure, axes = plt.subplots(figsize=(6.4, 3.8), layout="constrained")
    rows = []
    for index, epsilon in enumerate(EPSILONS):
        poisson = [pad("poisson", size, epsilon) for size in MAX_BATCHES]
        allocation = [pad("allocation", size, epsilon) for size in MAX_BATCHES]
        for name, style, found in (("poisson", "o-", poisson), ("allocation", "x:", allocation)):
            label = f"{name}, \N{GREEK SMALL LETTER EPSILON} = {epsilon}"
            ratios = [one["ratio"] for one in found]
            axes.plot(MAX_BATCHES, ratios, style, color=f"C{index}", label=label)
        for size, one, other in zip(MAX_BATCHES, poisson, allocation, strict=True):
            seconds = f"{one['seconds']:.2f}, {other['seconds']:.2f}"
            ratios_text = [f"{one['ratio']:.3f}", f"{other['ratio']:.3f}"]
            share = f"{one['dummy_share']:.1%}"
            rows.append(
                [epsilon, size, one["direct_noise_per_record"], *ratios_text, share, seconds]
            )
    header = ["Epsilon", "Maximum batch", "Direct: noise per record", "`poisson` over direct"]
    print_table([*header, "`allocation` over direct", "Slots on dummies", "Seconds"], rows)
    axes.axhline(1, color="grey", linewidth=0.8)
    axes.set_xscale("log")
    axes.set_xticks(MAX_BATCHES, [str(size) for size in MAX_BATCHES])
    axes.minorticks_off()
    axes.set_xlabel("Maximum batch")
    axes.set_ylabel("Noise per kept record, over direct")
    axes.legend(fontsize="small")
    FIGURES.mkdir(exist_ok=True)
    figure.savefig(FIGURES / "padding.png", dpi=100)


def least_that(is_enough: Callable[[float], bool], low: float, high: float) -> float:
    while high > 1.01 * low:
        middle = math.sqrt(low * high)
        low, high = (low, middle) if is_enough(middle) else (middle, high)
    return high


def our_dummies(run: dict[str, Any], sigma: float, epsilon: float) -> float:
    def is_enough(mean: float) -> bool:
        return float(dpamp("epsilon", **run, sigma=sigma, dummies=mean)["epsilon"]) <= epsilon

    return least_that(is_enough, 0.1, 1e4)


def separate_dummies(run: dict[str, Any], sigma: float, epsilon: float) -> float:
    """Discrete Laplace noise on each count, shifted so that it is negative with a chance that costs
    a tenth of delta. It is credited with a sample of its own, which can only flatter it."""
    rate, steps, delta = run["rate"], run["steps"], run["delta"]
    gradients = pld.from_gaussian_mechanism(sigma, sampling_prob=rate)

    def is_enough(scale: float) -> bool:
        counts = pld.from_discrete_laplace_mechanism(
            1 / scale, sampling_prob=rate, use_connect_dots=True
        )
        both = gradients.compose(counts).self_compose(steps)
        return bool(both.get_epsilon_for_delta(0.9 * delta) <= epsilon)

    scale = least_that(is_enough, 0.1, 300)
    return scale * math.log(math.tanh(0.5 / scale) * rate * steps / (0.1 * delta))


def compare_with_separate_counts() -> None:
    rows = []
    for batch, epsilon, delta in [(64, 4, 1e-5), (256, 4, 1e-5), (256, 4, 1e-9), (1024, 1, 1e-5)]:
        run = {"schedule": "poisson", "rate": batch / RECORDS, "steps": STEPS, "delta": delta}
        sigma = ALLOWANCE * dpamp("calibrate", **run, epsilon=epsilon)["sigma"]
        joint, separate = our_dummies(run, sigma, epsilon), separate_dummies(run, sigma, epsilon)
        rows.append([batch, epsilon, delta, joint, separate, separate / joint])
    header = ["Expected batch", "Epsilon", "Delta", "Our mean dummies", "Each count on its own"]
    print_table([*header, "Times more"], rows)


compare_with_direct()
compare_with_separate_counts()
