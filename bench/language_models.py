"""Train with DP-SGD and with the default plan, tuned alike, and plot held-out loss against epsilon.

Each method's rate for Adam is tuned on a validation set with seed 0. The losses are those of seeds
1 to 3 on a test set. Each budget covers one run, and not this tuning. A second call only draws.
"""

import functools
import json
import random
import statistics
from collections.abc import Callable
from typing import Any, NamedTuple

import matplotlib.pyplot as plt
import torch
import transformers
from measure import FIGURES, print_table
from torch import Tensor, nn
from torch.nn import functional
from torch.utils.data import TensorDataset
from training import CACHE, SYMBOLS, best_rate, definition, entries, plan_for, symbols

import dpamp
import dpamp.torch

ENCODER = "sentence-transformers/all-MiniLM-L6-v2"
FIRST_TOPIC, TOPICS = 3, 26  # The numbers of WordNet's lexicographer files for nouns.
LETTERS, WIDTH, TOKENS, RANK = 16, 32, 12, 4
BATCH, EPOCHS, HELD_OUT = 32, 2, 1000
SEEDS = (1, 2, 3)
METHODS = ("DP-SGD", "Default plan")


def attend(queries: Tensor, keys: Tensor, values: Tensor, heads: int, mask: Tensor) -> Tensor:
    queries, keys, values = (
        part.unflatten(-1, (heads, -1)).transpose(1, 2) for part in (queries, keys, values)
    )
    scores = queries @ keys.mT * queries.shape[-1] ** -0.5 + mask
    return (scores.softmax(-1) @ values).transpose(1, 2).flatten(2)


class Speller(nn.Module):
    """A transformer of one layer, which predicts each next letter."""

    def __init__(self) -> None:
        super().__init__()
        self.embedding = nn.Embedding(SYMBOLS, WIDTH)
        self.positions = nn.Parameter(torch.randn(LETTERS, WIDTH))
        self.project, self.mix = nn.Linear(WIDTH, 3 * WIDTH), nn.Linear(WIDTH, WIDTH)
        self.widen, self.narrow = nn.Linear(WIDTH, 2 * WIDTH), nn.Linear(2 * WIDTH, WIDTH)
        self.head = nn.Linear(WIDTH, SYMBOLS)
        self.mask = torch.full((LETTERS, LETTERS), -1e9).triu(1)

    def forward(self, letters: Tensor) -> Tensor:
        norm = functools.partial(functional.layer_norm, normalized_shape=[WIDTH])
        state = self.embedding(letters[:, :-1]) + self.positions
        queries, keys, values = self.project(norm(state)).chunk(3, -1)
        state = state + self.mix(attend(queries, keys, values, 2, self.mask))
        state = state + self.narrow(self.widen(norm(state)).relu())
        return functional.cross_entropy(self.head(norm(state)).mT, letters[:, 1:])


@functools.cache
def encoder() -> Any:
    return transformers.AutoModel.from_pretrained(ENCODER).requires_grad_(False).eval()


class Classifier(nn.Module):
    """MiniLM's top layer with LoRA on its queries and values, and a linear layer on its first
    token. The frozen layers below have run already, and no other token's output is computed."""

    def __init__(self) -> None:
        super().__init__()
        self.top = encoder().encoder.layer[-1]
        width = encoder().config.hidden_size
        self.down = nn.ModuleList(nn.Linear(width, RANK, bias=False) for _ in range(2))
        self.up = nn.ModuleList(nn.Linear(RANK, width, bias=False) for _ in range(2))
        self.head = nn.Linear(width, TOPICS)
        for weight in self.up.parameters():
            nn.init.zeros_(weight)

    def forward(self, states: Tensor, mask: Tensor, topics: Tensor) -> Tensor:
        attention, first = self.top.attention.self, states[:, :1]
        queries = attention.query(first) + self.up[0](self.down[0](first))
        values = attention.value(states) + self.up[1](self.down[1](states))
        heads = attention.num_attention_heads
        mixed = attend(queries, attention.key(states), values, heads, mask[:, None, None])
        state = self.top.feed_forward_chunk(self.top.attention.output(mixed, first))
        return functional.cross_entropy(self.head(state[:, 0]), topics)


def nouns(count: int) -> list[str]:
    long_enough = [entry for entry in entries("noun") if len(definition(entry)) > LETTERS]
    return random.Random(0).sample(long_enough, count)


@functools.cache
def beginnings(count: int) -> list[Tensor]:
    text = "".join(definition(entry)[: LETTERS + 1] for entry in nouns(count))
    return [torch.from_numpy(symbols(text)).long().view(count, -1)]


@functools.cache
def encoded(count: int) -> list[Tensor]:
    path = CACHE / f"encoded-{count}.pt"
    if not path.exists():
        chosen = nouns(count)
        texts = transformers.AutoTokenizer.from_pretrained(ENCODER)(
            [definition(entry) for entry in chosen],
            max_length=TOKENS,
            padding="max_length",
            truncation=True,
            return_tensors="pt",
        )
        parts = zip(texts["input_ids"].split(100), texts["attention_mask"].split(100), strict=True)
        states = [encoder()(*part, output_hidden_states=True).hidden_states[-2] for part in parts]
        topics = torch.tensor([int(entry.split()[1]) - FIRST_TOPIC for entry in chosen])
        torch.save([torch.cat(states), (texts["attention_mask"] - 1) * 1e9, topics], path)
    return list(torch.load(path))


class Task(NamedTuple):
    title: str
    model: type[nn.Module]
    load: Callable[[int], list[Tensor]]
    steps: int
    epsilons: tuple[float, ...]

    @property
    def records(self) -> int:
        return self.steps * BATCH // EPOCHS


PLOTTED = [
    Task("A small transformer from scratch", Speller, beginnings, 1000, (1, 4)),
    Task("MiniLM fine-tuned with LoRA", Classifier, encoded, 250, (1, 4, 16)),
]
SHORT = [PLOTTED[0]._replace(steps=steps, epsilons=(4,)) for steps in (30, 100)]


def train(task: Task, plan: dpamp.Plan, rate: float, seed: int) -> float:
    columns = task.load(task.records + 2 * HELD_OUT)
    torch.manual_seed(seed)
    model = task.model()
    adam = torch.optim.Adam([each for each in model.parameters() if each.requires_grad], rate)
    decay = torch.optim.lr_scheduler.LinearLR(adam, 1, 0, plan.steps)
    for _ in dpamp.torch.Training(
        model,
        adam,
        TensorDataset(*(column[2 * HELD_OUT :] for column in columns)),
        plan,
        lambda model, batch: model(*batch),
        key=dpamp.Key.from_seed(seed),
        micro_batch_size=BATCH * 5 // 4,
        threads=1,
    ):
        decay.step()
    first = 0 if seed == 0 else HELD_OUT
    with torch.no_grad():
        return float(model(*(column[first : first + HELD_OUT] for column in columns)))


def loss_of(task: Task, plan: dpamp.Plan, rate: float, seed: int = 0) -> float:
    path = CACHE / f"loss-{task.model.__name__}-{plan.hash[:12]}-{rate:.4g}-{seed}.json"
    if not path.exists():
        path.write_text(json.dumps(train(task, plan, rate, seed)))
    return float(json.loads(path.read_text()))


class Outcome(NamedTuple):
    rates: list[float]  # For each method, as are the losses.
    losses: list[list[float]]
    factor: float


def compare(task: Task, epsilon: float) -> Outcome:
    plans = [plan_for(which, task.records, task.steps, BATCH, epsilon) for which in (False, True)]
    factor = plans[1].learning_rate_factor_adam or 1
    rates = [best_rate(functools.partial(loss_of, task, plans[0]), 0.008)]
    rates.append(best_rate(functools.partial(loss_of, task, plans[1]), rates[0] * factor))
    pairs = zip(plans, rates, strict=True)
    return Outcome(
        rates, [[loss_of(task, *pair, seed) for seed in SEEDS] for pair in pairs], factor
    )


def plot() -> None:
    figure, panels = plt.subplots(1, len(PLOTTED), figsize=(9, 3.6))
    for axes, task in zip(panels, PLOTTED, strict=True):
        for index, method in enumerate(METHODS):
            losses = [compare(task, epsilon).losses[index] for epsilon in task.epsilons]
            means = [statistics.mean(each) for each in losses]
            axes.plot(task.epsilons, means, ["s--", "o-"][index], label=method)
            axes.fill_between(task.epsilons, [*map(min, losses)], [*map(max, losses)], alpha=0.2)
        axes.set_xscale("log", base=2)
        axes.set_xticks(task.epsilons, [f"{epsilon:g}" for epsilon in task.epsilons])
        axes.set_title(f"{task.title}, {task.steps:,} steps", fontsize="medium")
        axes.set(xlabel="epsilon, at delta 1e-6", ylabel="held-out loss, over three seeds")
        axes.grid(alpha=0.3)
    panels[-1].legend(loc="upper right")
    figure.tight_layout()
    figure.savefig(FIGURES / "loss-by-epsilon.png", dpi=100)


def main() -> None:
    torch.set_num_threads(1)
    CACHE.mkdir(exist_ok=True)
    rows = []
    for task in PLOTTED + SHORT:
        for epsilon in task.epsilons:
            rates, losses, factor = compare(task, epsilon)
            cells = [f"{statistics.mean(x):.3f} ({min(x):.3f} to {max(x):.3f})" for x in losses]
            tuned = [rates[0], rates[1] / rates[0], factor]
            rows.append([task.title, task.steps, epsilon, *cells, *tuned])
    heading = ["DP-SGD's rate", "Best factor", "The plan's factor"]
    print_table(["Model", "Steps", "Epsilon", *METHODS, *heading], rows)
    plot()


if __name__ == "__main__":
    main()
