"""What Hugging Face's Trainer computes and refuses."""

import collections
import copy
import math
import runpy
import sys

import datasets
import examples
import peft
import pytest
import torch
import trainers
import transformers
from trainers import PLAN, StopAt, llama, sft_trainer, texts, trainer, weights
from updates import each_gradient, every_record, flat_gradient, trained

import dpamp
from dpamp.transformers import Trainer, _account

CLIP = 0.05
STRANGER = {"input_ids": [0] * 9 + [5] * 8, "labels": [-100] * 9 + [5] * 8}
STRANGER["attention_mask"] = [0] * 9 + [1] * 8


class Squared(Trainer):
    def compute_loss(self, model, inputs, return_outputs=False, num_items_in_batch=None):
        self.seen.append(1)
        self.log({"raw": 1.0})
        return model(**inputs).logits.square().sum() / inputs["attention_mask"].sum()

    def __init__(self, **keywords):
        super().__init__(**keywords)
        self.seen = []


def plain(model, batch):
    return model(**batch).loss


def squared(model, batch):
    return model(**batch).logits.square().sum() / batch["attention_mask"].sum()


def smoothed(model, batch):
    logits, labels = model(**batch).logits[0, :-1], batch["labels"][0, 1:]
    return torch.nn.functional.cross_entropy(logits, labels, label_smoothing=0.2)


def in_bfloat16(model, batch):
    with torch.autocast("cpu", torch.bfloat16):
        return plain(model, batch)


def loss_func(outputs, labels, num_items_in_batch):
    logits, labels = outputs.logits[0, :-1], labels[0, 1:]
    return torch.nn.functional.cross_entropy(logits, labels, reduction="sum") / num_items_in_batch


def with_lora():
    return peft.get_peft_model(llama(), peft.LoraConfig(r=2, init_lora_weights=False))


def with_a_spare_column(records):
    return [each | {"name": "unused"} for each in records]


Case = collections.namedtuple("Case", "settings keywords loss model data", defaults=[llama, list])
CASES = {
    "stock": Case({}, {}, plain),
    "accumulation": Case({"gradient_accumulation_steps": 3}, {}, plain),
    "one at a time": Case({}, {"way": "single"}, plain),
    "workers": Case({"dataloader_num_workers": 1}, {}, plain),
    "checkpointing": Case({"activation_checkpointing": True}, {}, plain),
    "bf16": Case({"bf16": True}, {}, in_bfloat16),
    "smoothing": Case({"label_smoothing_factor": 0.2}, {}, smoothed),
    "compute_loss_func": Case({}, {"compute_loss_func": loss_func}, plain),
    "compute_loss": Case({}, {"kind": Squared}, squared),
    "lora": Case({}, {}, plain, with_lora),
    "spare column": Case({}, {}, plain, llama, with_a_spare_column),
    "arrow": Case(
        {}, {}, plain, llama, lambda x: datasets.Dataset.from_list(with_a_spare_column(x))
    ),
}


def one_step(make, folder, model, records, settings, seed=1, **keywords):
    """The trainer, and the clipped sum. Its optimizer must be given that, with a little noise."""
    seen = []

    class Watch(transformers.TrainerCallback):
        def on_pre_optimizer_step(self, *_, model, **__):
            seen.append(flat_gradient(model))

    keywords |= {"plan": every_record(clip_norm=CLIP), "key": dpamp.Key.from_seed(seed)}
    keywords |= {"model": copy.deepcopy(model), "train_dataset": records, "callbacks": [Watch()]}
    job = make(folder, settings, **keywords)
    job.train()
    run, order = job.training.run, job.training.parameters
    sums = torch.from_numpy(run.whole_sum() * run.sum_unit).split([p.numel() for p in order])
    by_parameter = dict(zip(order, sums, strict=True))
    clipped = torch.cat([by_parameter[each] for each in trained(job.model)])
    [update] = seen
    assert (update - clipped).std() == pytest.approx(1e-3 * CLIP, rel=0.3)
    return job, clipped


def by_a_loop(model, records, loss):
    batches = [{name: torch.tensor([row]) for name, row in each.items()} for each in records]
    rows = each_gradient(model, batches, loss)
    return (rows * (CLIP / rows.norm(dim=1, keepdim=True)).clamp(max=1)).sum(0)


@pytest.mark.parametrize("name", CASES)
def test_a_step_is_that_of_a_loop_and_a_record_moves_it_by_the_clip_norm(tmp_path, name):
    case = CASES[name]
    model, records = case.model(), texts(40, lengths=(4, 5))[:7]
    (job, few), (_, more) = (
        one_step(trainer, tmp_path, model, case.data(each), case.settings, **case.keywords)
        for each in [records, [STRANGER, *records]]
    )
    assert (few - by_a_loop(model, records, case.loss)).norm() < 1e-3 * CLIP
    assert 0.99 * CLIP < (more - few).norm() <= CLIP
    is_single = name in ["one at a time", "checkpointing"]
    assert job.training.way.name == ("single" if is_single else "rows")
    assert not getattr(job, "seen", None)
    assert not any("raw" in entry for entry in job.state.log_history)


@pytest.mark.parametrize("settings", [{}, {"padding_free": True, "max_length": None}], ids=str)
def test_trl_takes_the_step_of_a_loop(tmp_path, settings):
    model, records = llama(), texts(5)
    few = one_step(sft_trainer, tmp_path, model, records, settings)[1]
    more = one_step(sft_trainer, tmp_path, model, [*texts(1, 3, [19]), *records], settings)[1]
    ended = [{name: each[name] + [2] for name in ["input_ids", "labels"]} for each in records]
    assert (few - by_a_loop(model, ended, plain)).norm() < 1e-3 * CLIP
    assert 0.99 * CLIP < (more - few).norm() <= CLIP


def test_masks_of_tokens_and_dropout_follow_the_key_and_not_the_public_seed(tmp_path):
    sizes = {"hidden_size": 8, "intermediate_size": 8, "num_attention_heads": 2}
    config = transformers.BertConfig(vocab_size=trainers.WORDS, num_hidden_layers=1, **sizes)
    model, records = transformers.BertForMaskedLM(config), texts(9, lengths=[12])
    records = [{"input_ids": each["input_ids"]} for each in records]
    collator = transformers.DataCollatorForLanguageModeling(trainers.tokenizer(), True, False, 0.6)
    settings = {"neftune_noise_alpha": 5}
    few, more, other = (
        one_step(trainer, tmp_path, model, records[:count], settings, seed, data_collator=collator)[
            1
        ]
        for count, seed in [(8, 1), (9, 1), (8, 2)]
    )
    assert 0.99 * CLIP < (more - few).norm() <= CLIP < (other - few).norm()


def test_a_compiled_model_takes_the_same_step(tmp_path):
    model, records = llama(), texts(3)
    settings = {"torch_compile": True, "torch_compile_backend": "eager"}
    update = one_step(trainer, tmp_path, model, records, settings)[1]
    assert (update - by_a_loop(model, records, plain)).norm() < 1e-3 * CLIP


def test_the_update_is_not_clipped_again(tmp_path):
    job = trainer(tmp_path, {"optim": "sgd", "learning_rate": 1}, plan=every_record(sigma=1))
    before = weights(job.model)
    job.train()
    assert (weights(job.model) - before).std() == pytest.approx(1, abs=0.35)


def test_it_plans_from_the_arguments(tmp_path, capsys):
    settings = {"per_device_train_batch_size": 2, "gradient_accumulation_steps": 4}
    settings |= {"num_train_epochs": 1.5, "max_grad_norm": 0.5, "warmup_steps": 2}
    settings |= {"eval_strategy": "epoch"}
    job = trainer(tmp_path, settings, epsilon=3, delta=1e-4, records=32, eval_dataset=texts(2, 1))
    output, plan = job.train(), job.plan
    assert (plan.records, plan.batch_size, plan.steps, plan.clip_norm) == (32, 8, 6, 0.5)
    assert output.global_step == job.training.steps_done == 6
    assert job.epsilon() == output.metrics["epsilon"] == plan.guarantee.epsilon <= 3
    history = job.state.log_history
    rates = [entry["learning_rate"] for entry in history if "loss" in entry]
    assert rates == pytest.approx([0, 0.005, 0.01, 0.0075, 0.005, 0.0025])
    assert [entry["epoch"] for entry in history if "eval_loss" in entry] == [1, 1.5]
    assert f"suits {plan.learning_rate_factor_adam:g} times" in capsys.readouterr().out


def test_without_records_it_pays_for_a_noisy_count(tmp_path, monkeypatch):
    counts = {(37, 0.02): 490, (37, 0.2): 40, (9, 0.02): 500, (37, 0.01): 0, (37, 0.1): 10}
    monkeypatch.setattr(_account, "count_with_noise", lambda *given: counts[given])
    assert _account.public_count(9, 2) == (500, 0.02)
    with pytest.raises(dpamp.InvalidError, match="too small for a noisy count"):
        trainer(tmp_path, {"max_steps": 1}, epsilon=1, delta=1e-4).train()
    job = trainer(tmp_path, {"max_steps": 3}, epsilon=2, delta=1e-4)
    assert job.train().global_step == 3
    assert (job.plan.records, job.plan.guarantee.epsilon, job.epsilon()) == (40, 1.78, 2)
    assert job.ledger().entries == 2
    job.save_model()
    assert dpamp.Plan.load(tmp_path / "dpamp_plan.json") == job.plan
    assert "plain sum: epsilon 2 at delta 0.0001" in (tmp_path / "dpamp_report.html").read_text()


def test_the_count_has_the_noise_that_it_pays_for():
    """At epsilon 0.2 the ratio is 6/7. The bounds are 6 standard errors away."""
    noise = torch.tensor([_account.count_with_noise(100, 0.2) - 100.0 for _ in range(20000)])
    assert abs(noise.mean()) < 0.4
    assert noise.abs().mean() == pytest.approx(2 * 6 * 7 / 13, abs=0.3)


def test_a_second_run_counts_the_first(tmp_path):
    first = trainer(tmp_path)
    first.train()
    with pytest.raises(dpamp.OutOfOrderError, match="spent its budget"):
        first.train()
    second = trainer(tmp_path, model=first.model, ledger=first.ledger())
    second.train()
    twice = dpamp.Plan(schedule="poisson", rate=0.25, **trainers.SIZE | {"steps": 12})
    assert second.epsilon() == pytest.approx(twice.epsilon(1e-5).value, rel=0.003)


def test_early_stopping_keeps_the_best_model_and_the_whole_plans_epsilon(tmp_path):
    settings = {"eval_strategy": "steps", "save_strategy": "steps", "save_steps": 1}
    settings |= {"load_best_model_at_end": True, "metric_for_best_model": "score"}
    scores = iter([1, 3, 2, 2])
    job = trainer(
        tmp_path,
        settings,
        eval_dataset=texts(1, 1),
        compute_metrics=lambda _: {"score": next(scores)},
        callbacks=[transformers.EarlyStoppingCallback(2)],
    )
    assert job.train().global_step == 4
    best = transformers.LlamaForCausalLM.from_pretrained(tmp_path / "checkpoint-2")
    assert torch.equal(weights(job.model), weights(best))
    assert job.epsilon() == pytest.approx(PLAN.epsilon(1e-5).value, rel=0.002)


def test_a_plan_without_a_loss_bound_logs_no_loss(tmp_path):
    job = trainer(tmp_path, plan=every_record(sigma=1))
    assert math.isnan(job.train().training_loss)
    assert not any("loss" in name for entry in job.state.log_history for name in entry)


class OwnStep(Trainer):
    def training_step(self, *arguments):
        return super().training_step(*arguments)


def seeded_collator():
    return transformers.DataCollatorForLanguageModeling(trainers.tokenizer(), seed=1)


BUDGET, SAME = {"epsilon": 2, "delta": 1e-4}, texts(3)
REFUSED = [
    ({"fp16": True}, {}, "fp16"),
    ({"auto_find_batch_size": True}, {}, "auto_find_batch_size"),
    ({"train_sampling_strategy": "group_by_length"}, {}, "train_sampling_strategy"),
    ({"include_num_input_tokens_seen": "all"}, {}, "include_num_input_tokens_seen"),
    ({"skip_memory_metrics": False}, {}, "skip_memory_metrics"),
    ({"debug": "underflow_overflow"}, {}, "debug"),
    ({"optim": "galore_adamw_layerwise"}, {}, "within the backward pass"),
    ({"max_steps": 5}, {}, "max_steps is 5, but the plan has 6"),
    ({"max_grad_norm": 2}, {}, "the plan clips to 1"),
    ({"max_grad_norm": 0}, BUDGET, "each record's clip norm"),
    ({}, BUDGET | {"plan": PLAN}, "epsilon cannot be combined with plan"),
    ({}, BUDGET | {"epsilon": 0}, "epsilon is 0"),
    ({}, BUDGET | {"epsilon": 1e-9}, "too small to count"),
    ({}, BUDGET | {"records": 30.5}, "records"),
    ({}, {"epsilon": 2}, "delta is needed"),
    ({}, {"plan": None}, "epsilon and delta are needed"),
    ({}, {"delta": None}, "delta is needed"),
    ({}, {"party": object()}, "a party needs"),
    ({}, {"kind": OwnStep}, "OwnStep.training_step"),
    ({}, {"data_collator": seeded_collator()}, "collator's seed"),
    ({}, {"train_dataset": SAME, "eval_dataset": {"again": SAME}}, "eval_dataset is the train"),
    ({"max_steps": 6}, {"train_dataset": iter(SAME)}, "needs a length"),
]


@pytest.mark.parametrize("settings, keywords, cause", REFUSED, ids=[each[2] for each in REFUSED])
def test_what_cannot_be_private_is_refused(tmp_path, settings, keywords, cause):
    with pytest.raises(dpamp.Error, match=cause):
        trainer(tmp_path, settings, callbacks=[StopAt(1)], **keywords).train()


def test_packing_a_search_and_a_step_by_hand_are_refused(tmp_path):
    with pytest.raises(dpamp.UnsupportedError, match="packing joins records"):
        sft_trainer(tmp_path, {"packing": True})
    with pytest.raises(dpamp.UnsupportedError, match="server's weights"):
        trainer(tmp_path, party=dpamp.Party(tmp_path / "party", "run", []))
    job = trainer(tmp_path)
    with pytest.raises(dpamp.UnsupportedError, match="each trial"):
        job.hyperparameter_search()
    with pytest.raises(dpamp.OutOfOrderError, match="only train"):
        job.training_step(job.model, texts(1)[0])


def test_the_page_runs(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    page = trainers.EXAMPLES.parents[1] / "docs/guide/transformers.md"
    names = {"model": llama(), "dataset": texts(300, lengths=[3])}
    for block in examples.blocks_of(page):
        exec(block, names)
    assert names["trainer"].epsilon() == pytest.approx(4)
    assert (tmp_path / "out/dpamp_report.html").exists()
    assert issubclass(names["PrivateSFTTrainer"], Trainer)


def test_the_example_fine_tunes_distilgpt2(tmp_path, monkeypatch):
    monkeypatch.setattr(sys, "argv", ["finetune.py", "--records=32", f"--output={tmp_path}"])
    names = runpy.run_path(str(trainers.EXAMPLES / "finetune.py"))
    assert names["trainer"].training.is_finished
    assert names["trainer"].epsilon() == pytest.approx(8)
    assert names["after"] != names["before"]
    assert (tmp_path / "adapter_model.safetensors").exists()
