"""What leaves Hugging Face's Trainer: logs, files and pushes. And what comes back, on a resume."""

import concurrent.futures
import json
import shutil
import types
from pathlib import Path

import pytest
import torch
import trainers
import transformers
from huggingface_hub.utils import filter_repo_objects
from trainers import StopAt, seeded, sft_trainer, texts, trainer, weights

import dpamp
from dpamp.transformers import _account

SAVING = {"save_strategy": "steps", "save_steps": 2}
KEY_AT = slice(80, 112)


@pytest.fixture(autouse=True)
def no_search(monkeypatch):
    """Only a test that sets it may plan."""
    monkeypatch.setattr(_account, "optimize", None)


def files_in(folder):
    paths = (each for each in Path(folder).rglob("*") if each.is_file())
    return {str(each.relative_to(folder)): each.read_bytes() for each in paths}


def key_of(job):
    return job.training.state_dict()["checkpoint"].numpy().tobytes()[KEY_AT]


@pytest.mark.parametrize("make", [trainer, sft_trainer])
def test_other_data_changes_only_what_has_noise(tmp_path, make):
    saved, results = [], []
    for records in texts(37), texts(45, seed=1, lengths=[7, 9]):
        evaluated = SAVING | {"eval_strategy": "steps", "eval_steps": 6}
        job = make(tmp_path, evaluated, train_dataset=records, eval_dataset=texts(1, 9))
        results.append(job.train().metrics)
        job.save_model()
        job.save_state()
        job.create_model_card()
        saved.append({name: text for name, text in files_in(tmp_path).items() if ".md" not in name})
        assert "for each record, with epsilon" in (tmp_path / "README.md").read_text()
        assert not any(key_of(job) in text for text in saved[-1].values())
        shutil.rmtree(tmp_path)
    assert saved[0].keys() == saved[1].keys()
    changed = {Path(name).name for name in saved[0] if saved[0][name] != saved[1][name]}
    noisy, named = {"model.safetensors", "optimizer.pt"}, {"dpamp_run.json", "dpamp_ledger.json"}
    assert noisy <= changed <= noisy | named | {"trainer_state.json", "dpamp_report.html"}

    states = [json.loads(each["trainer_state.json"]) for each in saved]
    logs = [each.pop("log_history") for each in states]
    assert states[0] == states[1]
    names = {name for entry in logs[0] for name in entry if not name.startswith("eval_")}
    assert names == {"loss", "train_loss", "epsilon", "learning_rate", "epoch", "step"}
    assert not any(entry.get("eval_num_tokens") for entry in logs[0])
    assert results[0].keys() == {"train_loss", "epsilon", "epoch"}


def test_the_logged_loss_is_the_runs_private_one(tmp_path):
    losses = []

    class Watch(transformers.TrainerCallback):
        def on_step_end(self, *_, **__):
            losses.append(job.training.loss)

    settings = {"logging_steps": 3, "gradient_accumulation_steps": 2}
    job = trainer(tmp_path, settings, callbacks=[Watch()])
    assert job.train().training_loss == pytest.approx(sum(losses) / 6, abs=1e-4)
    logged = [entry["loss"] for entry in job.state.log_history[:2]]
    assert logged == pytest.approx([sum(losses[:3]) / 3, sum(losses[3:]) / 3], abs=1e-4)


class Hub:
    """It takes the place of the Trainer's client, and keeps what would have been sent."""

    def __init__(self):
        self.sent = []

    def create_repo(self, name, **_):
        return types.SimpleNamespace(repo_id=name)

    def upload_folder(self, folder_path, ignore_patterns=None, **_):
        files = files_in(folder_path)
        names = filter_repo_objects(files, ignore_patterns=ignore_patterns)
        self.sent.append({name: files[name] for name in names})
        done = concurrent.futures.Future()
        done.set_result(None)
        return done


@pytest.fixture
def hub(monkeypatch):
    mock = Hub()
    monkeypatch.setattr(transformers.trainer, "hf_api", lambda: mock)
    return mock


@pytest.mark.parametrize("strategy", ["end", "every_save", "checkpoint", "all_checkpoints"])
def test_no_push_holds_the_key(tmp_path, hub, strategy):
    settings = SAVING | {"push_to_hub": True, "hub_strategy": strategy}
    job = trainer(tmp_path, settings, callbacks=[StopAt(4)])
    job.train()
    job.push_to_hub()
    holders = [name for name, text in files_in(tmp_path).items() if key_of(job) in text]
    assert [Path(name).suffix for name in holders] == [".secret"] * 2
    assert all((tmp_path / name).stat().st_mode & 0o077 == 0 for name in holders)
    assert len(hub.sent) == {"end": 1, "every_save": 3}.get(strategy, 5)
    for push in hub.sent:
        assert {"model.safetensors", "dpamp_report.html", "dpamp_plan.json"} <= push.keys()
        assert not any(key_of(job) in text for text in push.values())


@pytest.mark.parametrize("name", ["other/checkpoint-2.a.secret", "runs/a/events.out.tfevents.1"])
def test_a_push_of_another_runs_key_or_of_the_steps_times_is_refused(tmp_path, hub, name):
    (tmp_path / name).parent.mkdir(parents=True)
    (tmp_path / name).touch()
    job = trainer(tmp_path, {"push_to_hub": True})
    for call in job.train, job.push_to_hub:
        with pytest.raises(dpamp.UnsupportedError, match=name):
            call()
    assert not hub.sent and job.training is None


@pytest.mark.parametrize("stop", [2, 4])
def test_a_resumed_run_is_the_whole_one(tmp_path, stop):
    settings = SAVING | {"gradient_accumulation_steps": 2, "save_total_limit": 1}
    seeded(trainer, tmp_path, settings, callbacks=[StopAt(stop)])
    assert len(list(tmp_path.glob("*.secret"))) == 1
    job = trainer(tmp_path, settings)
    assert job.train(True).global_step == 6
    assert torch.equal(weights(job.model), seeded(trainer, tmp_path / "whole"))
    assert not list(tmp_path.glob("*.secret"))

    finished = trainer(tmp_path, settings)
    assert finished.train(True).global_step == 6
    assert torch.equal(weights(finished.model), weights(job.model))
    assert finished.epsilon() == job.epsilon()
    with pytest.raises(dpamp.OutOfOrderError, match="spent its budget"):
        finished.train()


def test_a_checkpoint_between_release_and_optimizer_does_not_repeat_the_step(tmp_path):
    class Signal(transformers.TrainerCallback):
        def on_pre_optimizer_step(self, args, state, control, **_):
            if state.global_step == 2:
                first._save_checkpoint(first.model, None)
                control.should_training_stop = True

    first = trainer(tmp_path, callbacks=[Signal()])
    first.train()
    job = trainer(tmp_path)
    assert job.train(True).global_step == job.training.steps_done == 6
    assert [entry["step"] for entry in job.state.log_history if "loss" in entry] == [1, 2, 4, 5, 6]


def test_a_resume_keeps_its_plan_and_draws_fresh_noise(tmp_path, monkeypatch):
    budget, settings = {"epsilon": 8, "delta": 1e-4}, SAVING | {"max_steps": 4}
    with monkeypatch.context() as patch:
        patch.setattr(_account, "optimize", lambda **_: trainers.PLAN)
        trainer(tmp_path / "a", settings, callbacks=[StopAt(2)], **budget).train()
    shutil.copytree(tmp_path / "a", tmp_path / "b")
    with pytest.raises(dpamp.InvalidError, match="steps is 9, but the run was planned with 4"):
        trainer(tmp_path / "a", settings | {"max_steps": 9}, **budget).train(True)
    jobs = [trainer(tmp_path / name, settings, **budget) for name in "ab"]
    assert [job.train(True).global_step for job in jobs] == [6, 6]
    assert jobs[0].ledger().entries == 2
    assert not torch.equal(*(weights(job.model) for job in jobs))


def test_checkpoints_that_cannot_resume_are_refused(tmp_path):
    def refused(cause, checkpoint, **keywords):
        job = trainer(tmp_path / "elsewhere", **keywords)
        with pytest.raises(dpamp.InvalidError, match=cause):
            job.train(tmp_path / checkpoint)
        assert job.training is None

    trainer(tmp_path, SAVING, callbacks=[StopAt(4)]).train()
    refused("went on after .*checkpoint-2, to .*checkpoint-4", "checkpoint-2")
    refused("order|fingerprint", "checkpoint-4", train_dataset=texts(37)[::-1])
    shutil.move(tmp_path / "checkpoint-4", tmp_path / "moved/checkpoint-4")
    refused("went on after .*secret", "checkpoint-2")
    refused("the run's key, .* is not beside", "moved/checkpoint-4")
    (tmp_path / "moved/checkpoint-4/dpamp_run.json").write_text("{")
    refused("damaged", "moved/checkpoint-4")
    (tmp_path / "moved/checkpoint-4/dpamp_run.json").unlink()
    refused("not a whole checkpoint of a private run", "moved/checkpoint-4")


def test_a_later_checkpoint_of_another_run_does_not_matter(tmp_path):
    trainer(tmp_path, SAVING | {"save_steps": 6}).train()
    trainer(tmp_path, SAVING, callbacks=[StopAt(2)]).train()
    assert trainer(tmp_path).train(tmp_path / "checkpoint-2").global_step == 6


@pytest.mark.parametrize(
    "reporter, variable",
    [("Comet", "COMET_LOG_ASSETS"), ("DagsHub", "HF_DAGSHUB_LOG_ARTIFACTS"), ("DVCLive", "")],
)
def test_a_reporter_that_would_upload_the_key_is_refused(tmp_path, monkeypatch, reporter, variable):
    name = f"{reporter}Callback"
    assert hasattr(transformers.integrations, name)
    callback = type(name, (transformers.TrainerCallback,), {"_log_model": None})()
    job = trainer(tmp_path, callbacks=[callback])
    if variable:
        monkeypatch.setenv(variable, "true")
    else:
        callback._log_model = "all"
    with pytest.raises(dpamp.UnsupportedError, match="holds the run's key"):
        job.train()
