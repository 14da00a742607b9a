"""Fine-tunes a pretrained transformer privately, with Opacus's DP-SGD and with dpamp's taps.

The task is to tell a WordNet noun's topic, one of 26, from its definition. Both methods get the
same model, clipping, optimizer and budget. Each picks its learning rate on a validation set, and is
then scored on a test set. The budget covers one run, and not this tuning.

It needs dpamp[torch], transformers and peft, and Debian's wordnet-base or WordNet's data.noun.
"""

import argparse
import multiprocessing
import random
import resource
import statistics
import time
import warnings
from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import opacus
import peft
import torch
import transformers
from torch import nn
from torch.utils.data import DataLoader, TensorDataset

import dpamp
import dpamp.torch

FIRST_TOPIC, TOPICS = 3, 26  # The numbers of WordNet's lexicographer files for nouns.
TOKENS = 16
HELD_OUT = 1000
TRAINED_LAYERS = 2
MOMENTUM = 0.9  # Adam's default.
CLIP_NORM = 1.0


@dataclass
class Outcome:
    accuracy: float
    seconds_a_step: float
    peak_megabytes: float


class Classifier(nn.Module):
    """The encoder's top layers, or adapters in them, and a linear layer on its mean token."""

    def __init__(self, name: str, lora_rank: int) -> None:
        super().__init__()
        encoder = transformers.AutoModel.from_pretrained(
            name, add_pooling_layer=False, hidden_dropout_prob=0, attention_probs_dropout_prob=0
        )
        self.head = nn.Linear(encoder.config.hidden_size, TOPICS)
        layers = encoder.config.num_hidden_layers
        top = list(range(layers - TRAINED_LAYERS, layers))
        encoder.requires_grad_(False)
        if lora_rank > 0:
            targets = ["query", "value"]
            lora = peft.LoraConfig(r=lora_rank, target_modules=targets, layers_to_transform=top)
            encoder = peft.get_peft_model(encoder, lora)
        else:
            encoder.encoder.layer[top[0] :].requires_grad_(True)
        self.encoder = encoder

    def forward(self, tokens: torch.Tensor, mask: torch.Tensor) -> torch.Tensor:
        states = self.encoder(input_ids=tokens, attention_mask=mask).last_hidden_state
        return self.head((states * mask[..., None]).sum(1) / mask.sum(1, keepdim=True))


def read_nouns(options: argparse.Namespace) -> dict[str, TensorDataset]:
    lines = [line for line in options.nouns.read_text().splitlines() if line[:1].isdigit()]
    sizes = {"train": options.records, "validation": HELD_OUT, "test": HELD_OUT}
    lines = random.Random(0).sample(lines, sum(sizes.values()))
    texts = transformers.AutoTokenizer.from_pretrained(options.model)(
        [line.partition("| ")[2] for line in lines],
        max_length=TOKENS,
        padding="max_length",
        truncation=True,
        return_tensors="pt",
    )
    topics = torch.tensor([int(line.split()[1]) - FIRST_TOPIC for line in lines])
    columns = [texts["input_ids"], texts["attention_mask"], topics]
    parts = zip(*(column.split(list(sizes.values())) for column in columns), strict=True)
    return {name: TensorDataset(*part) for name, part in zip(sizes, parts, strict=True)}


class Experiment:
    def __init__(self, options: argparse.Namespace) -> None:
        self.options = options
        self.data = read_nouns(options)
        self.plan = dpamp.optimize(
            records=options.records,
            batch_size=options.batch_size,
            epochs=options.epochs,
            epsilon=options.epsilon,
            delta=options.delta,
            clip_norm=CLIP_NORM,
            flat=True,
            momentum=MOMENTUM,
            learning_rates="linear",
            work=options.work,
            seed=0,
        )

    def with_dpamp(self, model: nn.Module, optimizer: Any, seed: int) -> tuple[Any, Iterable[Any]]:
        # Only so that the experiment repeats. With real data, leave the key out.
        key = dpamp.Key.from_seed(seed)
        data = self.data["train"]
        return dpamp.torch.make_private(model, optimizer, data, self.plan, key=key)[1:]

    def with_opacus(self, model: nn.Module, optimizer: Any, _: int) -> tuple[Any, Iterable[Any]]:
        _, optimizer, loader = opacus.PrivacyEngine().make_private_with_epsilon(
            module=model,
            optimizer=optimizer,
            data_loader=DataLoader(self.data["train"], self.options.batch_size),
            target_epsilon=self.options.epsilon,
            target_delta=self.options.delta,
            epochs=self.options.epochs,
            max_grad_norm=CLIP_NORM,
        )
        return optimizer, (batch for _ in range(self.options.epochs) for batch in loader)

    def train(self, method: str, learning_rate: float, seed: int, scored_on: str) -> Outcome:
        torch.manual_seed(seed)
        model = Classifier(self.options.model, self.options.lora_rank).train()
        trained = [parameter for parameter in model.parameters() if parameter.requires_grad]
        make_private = self.with_dpamp if method == "dpamp" else self.with_opacus
        optimizer, batches = make_private(model, torch.optim.Adam(trained, learning_rate), seed)
        decay = torch.optim.lr_scheduler.LinearLR(optimizer, 1, 0, self.plan.steps)

        start = time.process_time()
        for tokens, mask, topics in batches:
            optimizer.zero_grad()
            nn.functional.cross_entropy(model(tokens, mask), topics).backward()
            optimizer.step()
            decay.step()
        seconds_a_step = (time.process_time() - start) / decay.last_epoch
        peak_megabytes = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss * 1024 / 1e6

        right = 0
        with torch.no_grad():
            for tokens, mask, topics in DataLoader(self.data[scored_on], self.options.batch_size):
                right += int((model(tokens, mask).argmax(1) == topics).sum())
        return Outcome(right / HELD_OUT, seconds_a_step, peak_megabytes)

    def train_apart(self, *arguments: Any) -> Outcome:
        """In a process of its own, so that the peak memory is this run's."""
        processes = multiprocessing.get_context("fork")
        receiver, sender = processes.Pipe(duplex=False)
        processes.Process(target=lambda: sender.send(self.train(*arguments))).start()
        sender.close()
        outcome: Outcome = receiver.recv()
        print(*arguments, outcome, flush=True)
        return outcome

    def tune(self, method: str) -> float:
        def accuracy(rate: float) -> float:
            return self.train_apart(method, rate, 0, "validation").accuracy

        factor = self.plan.learning_rate_factor_adam if method == "dpamp" else None
        rates: list[float] = [rate * (factor or 1) for rate in self.options.learning_rates]
        return max(rates, key=accuracy) if len(rates) > 1 else rates[0]


def parse_options() -> argparse.Namespace:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--model", default="sentence-transformers/all-MiniLM-L6-v2")
    parser.add_argument("--nouns", type=Path, default=Path("/usr/share/wordnet/data.noun"))
    parser.add_argument("--records", type=int, default=4096)
    parser.add_argument("--batch-size", type=int, default=64)
    parser.add_argument("--epochs", type=int, default=1)
    parser.add_argument("--epsilon", type=float, default=4)
    parser.add_argument("--delta", type=float, default=1e-5)
    parser.add_argument("--lora-rank", type=int, default=4, help="0 trains the top layers whole")
    parser.add_argument(
        "--learning-rates",
        type=float,
        nargs="+",
        default=[0.005, 0.01, 0.02, 0.04],
        help="DP-SGD's; the taps multiply them by their plan's factor",
    )
    parser.add_argument("--seeds", type=int, default=3)
    parser.add_argument("--work", type=float, default=0.2, help="the search's budget for work")
    return parser.parse_args()


def main() -> None:
    warnings.filterwarnings("ignore", "Full backward hook|Secure RNG|Optimal order")
    transformers.logging.set_verbosity_error()
    transformers.logging.disable_progress_bar()
    torch.set_num_threads(1)
    experiment = Experiment(parse_options())
    print(experiment.plan, flush=True)

    rates = {method: experiment.tune(method) for method in ["opacus", "dpamp"]}
    outcomes: dict[str, list[Outcome]] = {method: [] for method in rates}
    for seed in range(1, experiment.options.seeds + 1):
        for method, rate in rates.items():
            outcomes[method].append(experiment.train_apart(method, rate, seed, "test"))
    for method, runs in outcomes.items():
        print(
            f"{method}: learning rate {rates[method]}, "
            f"accuracy {statistics.mean(run.accuracy for run in runs):.1%}, "
            f"{statistics.mean(run.seconds_a_step for run in runs):.3f} s of CPU a step, "
            f"peak {statistics.mean(run.peak_megabytes for run in runs):.0f} MB"
        )


if __name__ == "__main__":
    main()
