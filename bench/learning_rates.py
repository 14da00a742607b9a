"""Find the best learning rates of DP-SGD and of the default plan, beside the plan's factors.

The models are small networks in NumPy, so that long runs are cheap. The batches are the plan's own,
and its noise is drawn here. All rates of one run share both.
"""

import functools
import gzip
import json
import math
from pathlib import Path
from typing import Any, NamedTuple, TypeAlias

import numpy as np
from measure import print_table
from numpy.typing import NDArray
from training import CACHE, SYMBOLS, best_rate, definition, entries, plan_for, symbols

import dpamp

FASHION = Path("/usr/share/datasets/fashion-mnist")
BATCH, CONTEXT, HIDDEN, HELD_OUT = 64, 3, 32, 10000
Floats: TypeAlias = NDArray[np.float32]


class Data(NamedTuple):
    inputs: NDArray[Any]
    labels: NDArray[np.uint8]


@functools.cache
def letters() -> Data:
    """A record is one letter of a definition, with those before it."""
    text = symbols(" ".join(definition(entry) for entry in entries("noun")))
    places = np.random.default_rng(0).permutation(len(text) - CONTEXT)[:1100000]
    before = [np.eye(SYMBOLS, dtype=bool)[text[places + back]] for back in range(CONTEXT)]
    return Data(np.hstack(before), text[places + CONTEXT])


@functools.cache
def pictures() -> Data:
    def read(name: str, header: int) -> NDArray[np.uint8]:
        return np.frombuffer(gzip.decompress((FASHION / name).read_bytes())[header:], np.uint8)

    pixels = read("train-images-idx3-ubyte.gz", 16).reshape(-1, 14, 2, 14, 2).mean((2, 4))
    inputs = ((pixels - 73) / 255).reshape(len(pixels), -1).astype(np.float32)
    return Data(inputs, read("train-labels-idx1-ubyte.gz", 8))


class Network:
    def __init__(self, inputs: int, classes: int) -> None:
        self.weights = np.random.default_rng(0).standard_normal(
            (inputs + 1 + classes) * HIDDEN, np.float32
        ) / np.float32(math.sqrt(inputs))
        self.first, self.bias, self.last = np.split(
            self.weights.reshape(-1, HIDDEN), [inputs, inputs + 1]
        )

    def predict(self, inputs: Floats) -> tuple[Floats, Floats]:
        hidden = np.maximum(inputs @ self.first + self.bias, 0)
        scores = hidden @ self.last.T
        chances = np.exp(scores - scores.max(1, keepdims=True))
        return hidden, chances / chances.sum(1, keepdims=True)

    def clipped_sum(self, inputs: Floats, labels: NDArray[np.uint8]) -> Floats:
        hidden, errors = self.predict(inputs)
        errors[np.arange(len(labels)), labels] -= 1
        inner = errors @ self.last * (hidden > 0)
        squares = np.vecdot(inner, inner) * (np.vecdot(inputs, inputs) + 1)
        squares += np.vecdot(errors, errors) * np.vecdot(hidden, hidden)
        factors = np.maximum(squares, 1)[:, None] ** -0.5
        inner *= factors
        return np.vstack([inputs.T @ inner, inner.sum(0), (errors * factors).T @ hidden]).ravel()


def noise_of(plan: dpamp.Plan, size: int) -> Floats:
    noise = np.random.default_rng(1).standard_normal((plan.steps, size), np.float32)
    taps = plan.strategy.taps if plan.strategy.family == "taps" else {}
    column = np.eye(1, plan.steps)[0]
    for step in range(1, plan.steps):
        for lag, weight in taps.items():
            if lag <= step:
                column[step] += weight * column[step - lag]
            if lag <= plan.steps - step:
                noise[-step] -= weight * noise[-step - lag]
    noise *= (plan.sigma or 0) * np.linalg.norm(column)
    return noise


def tune(data: Data, plan: dpamp.Plan, starts: dict[str, float]) -> dict[str, list[float]]:
    """For each optimizer, its best rate and the held-out loss there. Rates fall linearly to 0."""
    shape = data.inputs.shape[1], int(data.labels.max()) + 1
    batches = list(plan.sample(seed=1))
    noise = noise_of(plan, Network(*shape).weights.size)

    def loss_at(optimizer: str, rate: float) -> float:
        network = Network(*shape)
        mean, square = np.zeros((2, network.weights.size), np.float32)
        for step, batch in enumerate(batches):
            inputs = data.inputs[batch].astype(np.float32)
            update = network.clipped_sum(inputs, data.labels[batch]) + noise[step]
            scale = rate * (1 - step / plan.steps)
            if optimizer == "adam":
                mean += 0.1 * (update - mean)
                square += 0.001 * (update * update - square)
                scale *= math.sqrt(1 - 0.999 ** (step + 1)) / (1 - 0.9 ** (step + 1))
                network.weights -= scale * mean / np.sqrt(square)
            else:
                network.weights -= scale / BATCH * update
        chances = network.predict(data.inputs[-HELD_OUT:].astype(np.float32))[1]
        return float(-np.log(chances[np.arange(HELD_OUT), data.labels[-HELD_OUT:]] + 1e-30).mean())

    found = {}
    for optimizer, start in starts.items():
        rate = best_rate(functools.partial(loss_at, optimizer), start)
        found[optimizer] = [rate, loss_at(optimizer, rate)]
    return found


# The data, and then the records, steps and epsilon.
RUNS = [
    (letters, 16000, 250, 4),
    (letters, 32000, 1000, 1),
    (letters, 32000, 1000, 4),
    (letters, 32000, 1000, 16),
    (letters, 128000, 4000, 4),
    (letters, 1024000, 16000, 1),
    (letters, 1024000, 16000, 8),
    (pictures, 16000, 250, 4),
    (pictures, 32000, 1000, 4),
    (pictures, 48000, 3000, 1),
    (pictures, 48000, 6000, 4),
]


def main() -> None:
    rows = []
    for load, records, steps, epsilon in RUNS:
        plain, best = (plan_for(which, records, steps, BATCH, epsilon) for which in (False, True))
        path = CACHE / f"rates-{load.__name__}-{records}-{steps}-{epsilon}.json"
        if not path.exists():
            first = tune(load(), plain, {"sgd": 40 / math.sqrt(steps), "adam": 0.02})
            starts = {"sgd": 3 * first["sgd"][0], "adam": 6 * first["adam"][0]}
            path.write_text(json.dumps([first, tune(load(), best, starts)]))
        first, second = json.loads(path.read_text())
        for name in first:
            factor = getattr(best, f"learning_rate_factor_{name}")
            rates = [first[name][0], second[name][0] / first[name][0], factor]
            losses = [f"{found[name][1]:.3f}" for found in (first, second)]
            rows.append([load.__name__, steps, epsilon, name, *rates, *losses])
    heading = ["DP-SGD's rate", "Best factor", "The plan's factor", "DP-SGD's loss", "The plan's"]
    print_table(["Data", "Steps", "Epsilon", "Optimizer", *heading], rows)


if __name__ == "__main__":
    main()
