"""The examples for Accelerate and Lightning, and all the frameworks in two processes."""

import os
import subprocess
import sys

import pytest
import torch
import trainers
from accelerate.state import AcceleratorState
from trainers import PLAN, example, seeded, sft_trainer, trainer, weights

import dpamp

QUIET = {"accelerator": "cpu", "enable_progress_bar": False, "enable_model_summary": False}


def accuracy(model):
    inputs, labels = example("accelerate_loop").points(500, seed=1).tensors
    return (model(inputs).argmax(1) == labels).float().mean()


def test_accelerate_learns_and_resumes(tmp_path, capsys):
    AcceleratorState._reset_state(True)
    loop = example("accelerate_loop")
    loop.train(tmp_path, stop_at=5)
    assert accuracy(loop.train(tmp_path)) > 0.85
    lines = capsys.readouterr().out.splitlines()
    steps = [line.partition(":")[0] for line in lines if line.startswith("step")]
    assert steps == [f"step {n}" for n in range(dpamp.Plan.load(tmp_path / "plan.json").steps)]


def test_lightning_learns_resumes_and_shares_no_key(tmp_path):
    plan, lightning = trainers.POINTS_PLAN, example("lightning_module")
    first = lightning.train(plan, tmp_path, max_steps=5, **QUIET)
    module = lightning.train(plan, tmp_path, **QUIET)
    assert (first.private.steps_done, module.private.steps_done, module.global_step) == (5, 20, 20)
    assert accuracy(module.layer) > 0.85
    key = module.private.state_dict()["checkpoint"].numpy().tobytes()[80:112]
    assert key in (tmp_path / "secret.ckpt").read_bytes()
    assert key not in (tmp_path / "weights.ckpt").read_bytes()


@pytest.fixture(scope="module")
def ranks(tmp_path_factory):
    """They meet through a file, and then over the loopback."""
    folder = tmp_path_factory.mktemp("ranks")
    shared = {"WORLD_SIZE": "2", "LOCAL_WORLD_SIZE": "2", "GLOO_SOCKET_IFNAME": "lo"}
    shared |= {"MASTER_ADDR": "127.0.0.1", "MASTER_PORT": "0"}
    processes = [
        subprocess.Popen(
            [sys.executable, trainers.__file__, folder],
            env=os.environ | shared | {"RANK": rank, "LOCAL_RANK": rank},
        )
        for rank in "01"
    ]
    try:
        assert [each.wait(600) for each in processes] == [0, 0]
    finally:
        for each in processes:
            each.kill()
    return folder, [torch.load(folder / f"{rank}.pt") for rank in range(2)]


@pytest.mark.parametrize("name, make", [("whole", trainer), ("sft", sft_trainer)])
def test_two_ranks_give_the_bits_of_one(ranks, tmp_path, name, make):
    alone = seeded(make, tmp_path)
    assert all(torch.equal(outcome[name], alone) for outcome in ranks[1])


def test_one_process_resumes_two(ranks, tmp_path):
    job = trainer(tmp_path)
    job.train(ranks[0] / "stopped/checkpoint-2")
    assert job.plan == PLAN and torch.equal(weights(job.model), ranks[1][0]["whole"])


def test_ranks_share_one_plan_for_the_whole_batch_or_its_refusal(ranks):
    (plan, first), (same, second) = (outcome["planned"] for outcome in ranks[1])
    assert plan == same and torch.equal(first, second)
    assert dpamp.Plan.from_json(plan).batch_size == pytest.approx(2 * 3 * 2)
    assert all("delta" in outcome["refused"] for outcome in ranks[1])


@pytest.mark.parametrize("name", ["accelerate", "lightning"])
def test_the_examples_keep_two_ranks_together(ranks, name):
    assert torch.equal(ranks[1][0][name], ranks[1][1][name])
