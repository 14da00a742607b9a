"""Time the banded Toeplitz optimum beside jax-privacy's."""

import functools
import time

import jax
from jax_privacy.matrix_factorization import optimization, toeplitz
from measure import ours, print_table

STEPS = 16384
BANDS = 128


def peer_rows() -> list[tuple[str, float, float]]:
    """Seconds and mean squared error of optimize_banded_toeplitz, run here with a callback.

    It compiles afresh in each call, so its warm times leave out the first two iterations. It takes
    250 iterations whatever its progress, so the time until it has converged is shown too.
    """
    trace = []

    def note(iteration: optimization.CallbackArgs) -> None:
        trace.append((float(iteration.loss), time.process_time()))

    start = time.process_time()
    first = toeplitz.optimal_max_error_strategy_coefs(BANDS)
    optimization.optimize(functools.partial(toeplitz.loss, n=STEPS), first, callback=note)
    warm = trace[1][1]
    error, end = trace[-1]
    near, reached = next(point for point in trace if point[0] <= error * (1 + 1e-7))
    return [
        ("jax-privacy, warm, stopped once converged", reached - warm, near),
        ("jax-privacy, warm", end - warm, error),
        ("jax-privacy, with compilation", end - start, error),
    ]


def main() -> None:
    jax.config.update("jax_enable_x64", True)
    own = ours("bench/strategy", STEPS, BANDS)
    rows = [("libdpamp", own["seconds"], own["mean_squared_error"]), *peer_rows()]
    print_table(
        [f"{STEPS} steps, {BANDS} bands", "seconds", "mean squared error", "times ours"],
        [
            [name, seconds, f"{error:.7f}", f"{seconds / own['seconds']:.0f}"]
            for name, seconds, error in rows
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
