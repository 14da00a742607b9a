"""Every batch of a run from 1e7 records, beside jax-privacy and NumPy; and growth with size."""

from collections.abc import Callable, Iterable, Iterator
from typing import Any

import numpy as np
from jax_privacy import batch_selection
from measure import least_seconds, ours, print_table

RECORDS = 10**7
ROUNDS = 7

# Steps, participations and bands.
SHAPES = {
    "poisson": (1000, 1, 1),
    "allocation": (1000, 1, 1),
    "balls-in-bins": (1024, 4, 128),
    "minsep-poisson": (1024, 4, 128),
    "minsep-allocation": (1024, 4, 128),
}


def our_run(schedule: str, records: int) -> Any:
    return ours("bench/sampler", schedule, records, *SHAPES[schedule])


def allocation_by_sorting() -> Iterable[Any]:
    steps = np.random.default_rng().integers(1000, size=RECORDS, dtype=np.int16)
    return np.split(np.argsort(steps, kind="stable"), np.cumsum(np.bincount(steps))[:-1])


def allocation_by_scanning() -> Iterator[Any]:
    steps = np.random.default_rng().integers(1000, size=RECORDS)
    return (np.flatnonzero(steps == step) for step in range(1000))


def allocation_by_coins() -> Iterator[Any]:
    """Selection sampling, the method of jax-privacy's unreleased source."""
    generator = np.random.default_rng()
    waiting = np.ones(RECORDS, dtype=bool)
    for steps_left in range(1000, 0, -1):
        batch = np.flatnonzero(waiting & (generator.random(RECORDS) < 1 / steps_left))
        waiting[batch] = False
        yield batch


def peer_seconds(batches: Callable[[], Iterable[Any]]) -> float:
    return least_seconds(lambda: sum(map(len, batches())), 1)


def minsep_poisson_seconds() -> float:
    """The peer would take many minutes, so its steps 3 to 6 stand for all 1,024."""
    batches = batch_selection.BMinSepSampling(1 / 129, 1024, 128).batch_iterator(RECORDS)
    next(batches)
    next(batches)
    return 1024 * least_seconds(lambda: next(batches), 4)


def compare(schedule: str, peer: str, time_peer: Callable[[], float], rounds: int) -> list[object]:
    """Takes turns, so that both sides meet the same load, and keeps the least of each."""
    own, theirs = [], []
    for turn in range(ROUNDS):
        own.append(our_run(schedule, RECORDS)["seconds"])
        if turn < rounds:
            theirs.append(time_peer())
    return [schedule, min(own), peer, min(theirs), min(theirs) / min(own)]


def print_speed() -> None:
    poisson = batch_selection.CyclicPoissonSampling(1e-3, 1000).batch_iterator
    bins = batch_selection.BallsInBinsSampling(1024, 256).batch_iterator
    rows = [
        compare("poisson", "jax-privacy", lambda: peer_seconds(lambda: poisson(RECORDS)), ROUNDS),
        compare("allocation", "NumPy, a coin a step", lambda: peer_seconds(allocation_by_coins), 1),
        compare(
            "allocation", "NumPy, a scan a step", lambda: peer_seconds(allocation_by_scanning), 1
        ),
        compare(
            "allocation", "NumPy, one sort", lambda: peer_seconds(allocation_by_sorting), ROUNDS
        ),
        compare(
            "balls-in-bins", "jax-privacy", lambda: peer_seconds(lambda: bins(RECORDS)), ROUNDS
        ),
        compare("minsep-poisson", "jax-privacy, extrapolated", minsep_poisson_seconds, 1),
    ]
    print_table(["Schedule", "Ours, s", "Peer", "Peer, s", "Times faster"], rows)


def print_growth() -> None:
    rows = []
    for schedule in SHAPES:
        for records in (RECORDS, 10 * RECORDS):
            run = min((our_run(schedule, records) for _ in range(3)), key=lambda r: r["seconds"])
            per_participation = run["bytes"] / run["participations"]
            megabytes = f"{run['bytes'] / 1e6:.1f}"
            rows.append([schedule, f"{records:.0e}", run["seconds"], megabytes, per_participation])
    print_table(["Schedule", "Records", "Seconds", "Peak MB", "Bytes a participation"], rows)


print_speed()
print_growth()
