"""Time Monte Carlo accounting beside jax-privacy's sampler, and measure its certificates."""

import collections
import functools
import resource
import statistics
import time
from typing import Any

import numpy as np
from jax_privacy import batch_selection
from jax_privacy.experimental.monte_carlo import delta_calculation, sample_generation
from measure import least_seconds, ours, print_table

STEPS = 1024
PARTICIPATIONS = 4
BANDS = 128
DECAY = 0.02
ROUNDS = 5
RUN = ["--steps", STEPS, "--participations", PARTICIPATIONS, "--epsilon", 4]
PLAN = ["--schedule", "minsep-allocation", "--bands", BANDS, "--decay", DECAY]


def peer_rate(*, with_record: bool) -> float:
    """Samples a second of jax-privacy's b-min-sep sampler, at the better of two batch sizes."""
    coefficients = DECAY + 1 / np.arange(1, BANDS + 1)
    coefficients /= np.linalg.norm(coefficients)
    schedule = batch_selection.BMinSepSampling(
        sampling_prob=1 / (STEPS / PARTICIPATIONS - BANDS + 1),
        iterations=STEPS,
        min_sep=BANDS,
        warm_start=True,
    )
    draw = functools.partial(
        sample_generation.get_privacy_loss_sample, schedule, 0.8, coefficients, 1, with_record
    )
    return max(size / least_seconds(functools.partial(draw, size), 5) for size in (1000, 4000))


def print_rates() -> None:
    """Each round times everything once, so that a busy spell on the machine slows no one alone."""
    cases = [
        ("minsep-poisson", 0),
        ("minsep-allocation", 0),
        ("nested-allocation", 0),
        ("balls-in-bins", 0),
        ("minsep-allocation-wrap", 0),
        ("minsep-allocation", 50),
    ]
    remove = add = 0.0
    runs = collections.defaultdict(list)
    for _ in range(ROUNDS):
        remove = max(remove, peer_rate(with_record=True))
        add = max(add, peer_rate(with_record=False))
        for case in cases:
            runs[case].append(ours("bench/montecarlo", *case))

    peer = statistics.harmonic_mean([remove, add])
    print(f"jax-privacy: {peer:,.0f} a second ({remove:,.0f} remove, {add:,.0f} add)\n")
    rows = []
    for case in cases:
        rate = max(run["per_cpu_second"] for run in runs[case])
        gain = statistics.mean(run["gain"] for run in runs[case])
        rows.append([*case, f"{rate:,}", rate / peer, gain, runs[case][0]["megabytes"]])
    header = ["Schedule", "Dummies", "Samples a second", "Times jax-privacy", "Gain on 2 threads"]
    print_table([*header, "Peak MB"], rows)


def timed(*arguments: object) -> tuple[Any, list[object]]:
    """The command's answer on two threads, then its samples, processor time and elapsed time."""
    before, start = resource.getrusage(resource.RUSAGE_CHILDREN).ru_utime, time.perf_counter()
    answer = ours("tools/dpamp", *arguments, "--seed", 1, "--threads", 2, "--json")
    processor = resource.getrusage(resource.RUSAGE_CHILDREN).ru_utime - before
    return answer, [f"{answer['samples']:,}", processor, time.perf_counter() - start]


def print_certificates() -> None:
    rows = []
    for method, delta, dummies in [
        ("monte-carlo-classic", 1e-3, 0),
        ("monte-carlo", 1e-3, 0),
        ("monte-carlo", 1e-5, 0),
        ("monte-carlo", 1e-8, 0),
        ("monte-carlo", 1e-8, 32),
        ("monte-carlo", 1e-10, 0),
    ]:
        padding = ["--dummies", dummies, "--dummy-law", "poisson"] if dummies else []
        query = ["--delta", delta, "--method", method]
        answer, cost = timed("calibrate", *RUN, *PLAN, *padding, *query)
        each = delta_calculation.minimum_samples_to_calibrate(delta / 2, delta)
        rows.append([method, delta, dummies, f"{answer['sigma']:.4f}", *cost, f"{each:,}"])
    costs = ["Samples", "Processor, s", "Elapsed, s"]
    header = ["Method", "Delta", "Dummies", "Sigma", *costs, "Published samples for one test"]
    print_table(header, rows)

    answer, cost = timed("optimize", *RUN, "--delta", 1e-5, "--max-bands", STEPS)
    winner = [answer["schedule"], answer["bands"], f"{answer['rmse']:.3f}", *cost]
    print_table(["Winner of optimize", "Bands", "RMSE", *costs], [winner])


if __name__ == "__main__":
    print_rates()
    print_certificates()
