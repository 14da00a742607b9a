"""A private step in PyTorch, beside a plain one, Opacus's and Opake's, on one thread.

It needs dpamp, torch, transformers, peft, opacus, opake-dpsgd and opake-patches. Each measurement
has a process of its own, so that the peak memory is its own. The weights are random.
"""

import argparse
import multiprocessing
import resource
import time
import warnings
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import peft
import torch
import transformers
from measure import print_table
from torch import nn

import dpamp
import dpamp.torch

TAPS = {1: 0.57, 2: 0.25, 5: 0.08}
TOKENS_AT_A_TIME = 512
Step = Callable[[], object]


@dataclass
class Work:
    """`tokens` is 0 for the small network."""

    records: int
    tokens: int
    is_lora: bool = False

    @property
    def at_a_time(self) -> int:
        return TOKENS_AT_A_TIME // self.tokens if self.tokens else self.records


WORKS = {
    "short": Work(64, 32),
    "long": Work(16, 256),
    "lora": Work(64, 32, is_lora=True),
    "network": Work(1024, 0),
}


class Job:
    def __init__(self, work: Work, options: argparse.Namespace, is_tied: bool) -> None:
        self.work, self.model = work, nn.Module()
        if work.tokens:
            # The shape of distilgpt2, with its dropout.
            size = {"n_layer": options.layers, "vocab_size": options.vocabulary}
            config = transformers.GPT2Config(**size, tie_word_embeddings=is_tied, use_cache=False)
            self.model = transformers.GPT2LMHeadModel(config)
            self.columns = [torch.randint(options.vocabulary, (work.records, work.tokens))]
        else:
            self.model = nn.Sequential(nn.Linear(784, 128), nn.ReLU(), nn.Linear(128, 10))
            self.columns = [torch.randn(work.records, 784), torch.randint(10, (work.records,))]
        if work.is_lora:
            self.model = peft.get_peft_model(self.model, peft.LoraConfig(r=8, fan_in_fan_out=True))
        self.trained = {n: p for n, p in self.model.named_parameters() if p.requires_grad}
        self.optimizer = torch.optim.AdamW(self.trained.values(), lr=1e-5)

    def loss(self, model: Any, batch: Any) -> Any:
        if self.work.tokens:
            return model(input_ids=batch[0], labels=batch[0]).loss
        return nn.functional.cross_entropy(model(batch[0]), batch[1])

    def parts(self) -> list[list[torch.Tensor]]:
        """Gathered by index, as for a batch that was drawn."""
        indices = torch.randperm(self.work.records).split(self.work.at_a_time)
        return [[column.index_select(0, part) for column in self.columns] for part in indices]


def plain(job: Job) -> Step:
    def step() -> None:
        job.optimizer.zero_grad()
        for part in job.parts():
            job.loss(job.model, part).backward()
        job.optimizer.step()

    return step


def ours(job: Job, way: str | None = None) -> Step:
    records = job.work.records
    plan = dpamp.Plan(schedule="fixed", records=records, steps=1000, rate=1, sigma=1, taps=TAPS)
    data = torch.utils.data.TensorDataset(*job.columns)
    training = dpamp.torch.Training(job.model, job.optimizer, data, plan, job.loss, way=way)
    # Past the longest lag, a step draws for all three taps.
    training.load_state_dict(training.state_dict(), step=max(TAPS))
    steps = iter(training)
    return lambda: next(steps)


def with_opacus(job: Job, mode: str, has_loader: bool = False) -> Step:
    """Without its loader, it is spared reading the records one by one."""
    import opacus

    class Criterion(nn.CrossEntropyLoss):
        def forward(self, logits: Any, labels: Any) -> Any:
            losses = super().forward(logits.flatten(0, -2), labels.flatten())
            return losses.view(len(labels), -1).mean(1) if losses.ndim else losses

    data = torch.utils.data.TensorDataset(*job.columns)
    model, optimizer, *rest = opacus.PrivacyEngine().make_private(
        module=job.model,
        optimizer=job.optimizer,
        criterion=Criterion(),
        data_loader=torch.utils.data.DataLoader(data, job.work.records),
        noise_multiplier=1,
        max_grad_norm=1,
        poisson_sampling=False,
        grad_sample_mode=mode,
    )
    criterion = rest[0] if mode == "ghost" else Criterion()

    def step() -> None:
        parts = list(rest[-1]) if has_loader else job.parts()
        for part in parts:
            optimizer.zero_grad()
            if job.work.tokens:
                tokens, positions = part[0], torch.arange(job.work.tokens).repeat(len(part[0]), 1)
                logits = model(input_ids=tokens, position_ids=positions).logits
                criterion(logits, tokens.roll(-1, 1)).backward()
            else:
                criterion(model(part[0]), part[1]).backward()
            optimizer.signal_skip_step(part is not parts[-1])
            optimizer.step()

    return step


def with_opake(job: Job) -> Step:
    from opake.dpsgd.clipping import clipped_grad
    from opake.dpsgd.noise import gaussian_noise
    from opake.patches import apply_model_patches, apply_runtime_patches
    from opake.random import key

    apply_runtime_patches()
    if job.work.tokens:
        apply_model_patches(job.model)

    def loss(parameters: Any, *record: torch.Tensor) -> Any:
        def model(*arguments: Any, **keywords: Any) -> Any:
            return torch.func.functional_call(job.model, parameters, arguments, keywords)

        return job.loss(model, [each[None] for each in record])

    # A row for each of 16 records would take 5 GB, several times over.
    has_long_rows = job.work.tokens and not job.work.is_lora
    clipped, clip_state = clipped_grad(
        loss,
        clipping_norm=1.0,
        batch_argnums=tuple(range(1, 1 + len(job.columns))),
        microbatch_size=min(job.work.at_a_time, 4 if has_long_rows else 64),
    )
    noised, noise_state = gaussian_noise(noise_multiplier=1.0, key=key(0))

    def step() -> None:
        job.optimizer.zero_grad()
        parameters = {name: each.detach() for name, each in job.trained.items()}
        sums = clipped(parameters, *job.columns, state=clip_state)[0]
        for name, update in noised(sums, noise_state)[0].pytree.items():
            job.trained[name].grad = update
        job.optimizer.step()

    return step


METHODS: dict[str, Callable[[Job], Step]] = {
    "plain": plain,
    "dpamp": ours,
    "single": lambda job: ours(job, "single"),
    "ghost": lambda job: with_opacus(job, "ghost"),
    "ghost-loader": lambda job: with_opacus(job, "ghost", has_loader=True),
    "hooks": lambda job: with_opacus(job, "hooks"),
    "opake": with_opake,
}


def measure(work: Work, method: str, options: argparse.Namespace) -> tuple[float, float]:
    """The least processor seconds of a step, and the peak bytes beyond those of the imports."""
    before = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss
    job = Job(work, options, is_tied=method != "ghost")
    for each in job.trained.values():  # So that the first step already has AdamW's state.
        each.grad = torch.zeros_like(each)
    job.optimizer.step()
    job.optimizer.zero_grad()
    step, seconds = METHODS[method](job), []
    for _ in range(options.steps if work.tokens else 20):
        start = time.process_time()
        step()
        seconds.append(time.process_time() - start)
    return min(seconds), 1024 * (resource.getrusage(resource.RUSAGE_SELF).ru_maxrss - before)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--works", nargs="+", choices=WORKS, default=list(WORKS))
    parser.add_argument(
        "--methods", nargs="+", choices=METHODS, default=["dpamp", "ghost", "opake"]
    )
    for name, default in {"layers": 6, "vocabulary": 50257, "steps": 2}.items():
        parser.add_argument("--" + name, type=int, default=default)
    options = parser.parse_args()
    warnings.simplefilter("ignore")
    transformers.logging.set_verbosity_error()
    torch.set_num_threads(1)
    transformers.GPT2LMHeadModel(transformers.GPT2Config(n_layer=0, n_embd=12))  # Imports it.

    for name in options.works:
        figures = {}
        for method in ["plain", *options.methods]:
            with multiprocessing.get_context("fork").Pool(1) as pool:
                figures[method] = pool.apply(measure, (WORKS[name], method, options))
        seconds, peak = figures["plain"]
        print_table(
            [name, "Seconds", "Times plain", "Peak, GB", "Times plain"],
            [[key, s, s / seconds, b / 1e9, b / peak] for key, (s, b) in figures.items()],
        )


if __name__ == "__main__":
    main()
