"""Time the banded Toeplitz optimum beside jax-privacy's."""

import functools
import time

import jax
from jax_privacy.matrix_factorization import optimization, toeplitz
from measure import ours, print_table

STEPS = 16384
BANDS = 128


def peer() -> tuple[float, float, float]:
    """Seconds with compilation, seconds without, and the mean squared error.

    This is optimize_banded_toeplitz with a callback. That function compiles afresh in each call,
    so its warm time is taken from the end of its first iteration.
    """
    ends = []

    def note_time(iteration: optimization.CallbackArgs) -> None:
        jax.block_until_ready(iteration.params)
        ends.append(time.process_time())

    loss = functools.partial(toeplitz.loss, n=STEPS)
    start = time.process_time()
    first = toeplitz.optimal_max_error_strategy_coefs(BANDS)
    best = optimization.optimize(loss, first, callback=note_time)
    return ends[-1] - start, ends[-1] - ends[1], float(loss(best))


def main() -> None:
    jax.config.update("jax_enable_x64", True)
    cold, warm, error = peer()
    own = ours("bench/strategy", STEPS, BANDS)
    print_table(
        [f"{STEPS} steps, {BANDS} bands", "seconds", "mean squared error", "times ours"],
        [
            [name, seconds, f"{mean_square:.7f}", f"{seconds / own['seconds']:.0f}"]
            for name, seconds, mean_square in [
                ("libdpamp", own["seconds"], own["mean_squared_error"]),
                ("jax-privacy, warm", warm, error),
                ("jax-privacy, with compilation", cold, error),
            ]
        ],
    )
    sizes = [(STEPS, BANDS), (10 * STEPS, BANDS), (STEPS, 10 * BANDS), (10 * STEPS, 10 * BANDS)]
    runs = [(size, ours("bench/strategy", *size)) for size in sizes]
    print_table(
        ["steps", "bands", "seconds", "peak MB"],
        [[*size, run["seconds"], run["megabytes"]] for size, run in runs],
    )


if __name__ == "__main__":
    main()
