"""What dpamp.torch computes, beside C, a loop over single records, and one process."""

import copy
import subprocess
import sys

import peft
import pytest
import torch
import training
import transformers
from torch import nn

import dpamp
import dpamp.torch
from dpamp import Key, Plan
from dpamp.torch import _release, _sums

pytestmark = pytest.mark.filterwarnings("ignore:Full backward hook")

MARGIN = 2**-10  # The run clips to its norm over 1 plus this: see docs/guide/training-in-c.md.


@pytest.fixture(params=["library", "device"])
def either_sums(request, monkeypatch):
    """The code for a device also runs on the CPU."""
    if request.param == "library":
        yield
        return
    monkeypatch.setattr(_sums, "sums_for", _sums.DeviceSums)
    monkeypatch.setattr(_sums, "NUMBERS_AT_A_TIME", 100)
    with pytest.warns(UserWarning, match="on the CPU"):
        yield


@pytest.mark.parametrize("micro_batch_size", [None, 2])
def test_one_key_gives_the_run_of_c(run_in_c, micro_batch_size):
    plan, expected = run_in_c
    model = nn.Linear(2, 1, bias=False).double()
    data = torch.tensor([[index / 32, 0.5] for index in range(50)]).double()
    model, optimizer, loader = dpamp.torch.make_private(
        model,
        torch.optim.SGD(model.parameters(), lr=1),
        data,
        plan,
        key=Key.from_seed(7),
        dummy=torch.tensor([-1 / 32, torch.nan]).double(),
        loss_reduction="sum",
        micro_batch_size=micro_batch_size,
    )
    steps, slots = [], []
    for inputs in loader:
        model(inputs).sum().backward()
        optimizer.step()
        slots += (inputs[:, 0] * 32).int().tolist()
        if optimizer.stepped:
            steps.append((slots, model.weight.grad[0].tolist()))
            slots = []
    assert steps == [(slots or [dpamp.DUMMY], update) for slots, update in expected]


def gpt2():
    no_dropout = {"resid_pdrop": 0, "embd_pdrop": 0, "attn_pdrop": 0}
    size = {"vocab_size": 20, "n_positions": 6, "n_embd": 8, "n_layer": 1, "n_head": 2}
    model = transformers.GPT2LMHeadModel(transformers.GPT2Config(**size, **no_dropout))
    assert model.lm_head.weight is model.transformer.wte.weight
    return model


def partly_frozen():
    model = gpt2()
    model.transformer.h.requires_grad_(False)
    return model


def with_lora():
    settings = {"target_modules": ["c_attn"], "fan_in_fan_out": True, "init_lora_weights": False}
    return peft.get_peft_model(gpt2(), peft.LoraConfig(r=2, **settings))


def llama():
    size = {"hidden_size": 8, "intermediate_size": 8, "num_hidden_layers": 1}
    config = transformers.LlamaConfig(
        vocab_size=20, num_attention_heads=2, tie_word_embeddings=True, **size
    )
    return transformers.LlamaForCausalLM(config)


def loss_of(model, tokens):
    logits = model(input_ids=tokens).logits[:, :-1].float()
    return len(tokens) * nn.functional.cross_entropy(logits.transpose(1, 2), tokens[:, 1:])


def gradient_of(model, tokens):
    trained = [each for each in model.parameters() if each.requires_grad]
    parts = torch.autograd.grad(loss_of(model, tokens), trained)
    return nn.utils.parameters_to_vector(parts).double()


def only_step(model, optimizer, data, loss, owners=None, reduction="mean", **settings):
    """The update for a batch of all the data, less its noise, which an empty data set shows."""
    plan = Plan(schedule="poisson", steps=1, rate=1, sigma=1e-3, divisor=1, **settings)
    options = {"micro_batch_size": 3, "owners": owners, "loss_reduction": reduction}
    model, optimizer, loader = dpamp.torch.make_private(
        model, optimizer, data, plan, key=Key.from_seed(1), **options
    )
    for batch in loader:
        loss(model, batch).backward()
        optimizer.step()
    update = torch.cat([each.grad.flatten() for each in model.parameters() if each.requires_grad])
    empty = dpamp.Run(
        plan,
        0,
        [len(update) - 1, 1],
        key=Key.from_seed(1),
        groups=[0, len(plan.clip_groups or [1]) - 1],
        owners=owners and [],
    )
    empty.next_batch()
    return update.double() - torch.from_numpy(empty.release())


@pytest.mark.parametrize("make", [gpt2, llama, partly_frozen, with_lora])
@pytest.mark.parametrize("dtype, error", [(torch.float32, 1e-4), (torch.bfloat16, 0.02)])
def test_clipped_sums_match_a_loop_over_records(make, dtype, error, either_sums):
    torch.manual_seed(0)
    model, data = make().to(dtype).train(), torch.randint(20, (7, 6))
    before = copy.deepcopy(model)
    singles = torch.stack([gradient_of(before, tokens[None]) for tokens in data])
    norms = singles.norm(dim=1)
    clip = norms.median().item()
    expected = (clip / (1 + MARGIN) / norms).clamp(max=1) @ singles
    assert (expected - singles.sum(0)).norm() > 2 * error * expected.norm()

    optimizer = torch.optim.SGD(model.parameters(), lr=1)
    clipped_sum = only_step(model, optimizer, data, loss_of, reduction="sum", clip_norm=clip)
    assert (clipped_sum - expected).norm() < error * expected.norm()
    for old, new in zip(before.parameters(), model.parameters(), strict=True):
        assert torch.equal(new, old - new.grad if new.requires_grad else old)


def total(model, inputs):
    return model(inputs).mean()


def test_huge_and_broken_records_stay_within_the_clip(either_sums):
    model = nn.Linear(2, 1, bias=False)
    data = torch.tensor([[3e37, 4e37], [torch.nan, 1], [torch.inf, 1], [0, 0], [0.25, 0]])
    clipped_sum = only_step(model, torch.optim.SGD(model.parameters()), data, total)
    assert clipped_sum.tolist() == pytest.approx(
        [0.25 + 0.6 / (1 + MARGIN), 0.8 / (1 + MARGIN)], abs=1e-5
    )


def test_a_persons_mean_gradient_is_clipped(either_sums):
    model = nn.Linear(2, 1, bias=False)
    data = torch.tensor(
        [[torch.nan, 0], [0.5, 0], [9, 3], [0, 0.25], [-9, 3], [0, 0.125], [0.125, 0]]
    )
    owners, optimizer = [9, 1, 2, 1, 2, 3, 4], torch.optim.SGD(model.parameters())
    clipped_sum = only_step(model, optimizer, data, total, owners, examples_per_slot=3)
    assert clipped_sum.tolist() == pytest.approx([0.375, 0.25 + 1 / (1 + MARGIN)], abs=1e-5)


def test_parameter_groups_are_clip_groups(either_sums):
    model = nn.Linear(2, 1)
    optimizer = torch.optim.SGD([{"params": [model.weight]}, {"params": [model.bias]}])
    clipped_sum = only_step(model, optimizer, torch.tensor([[0.0, 9]]), total, clip_groups=[3, 4])
    assert (clipped_sum * (1 + MARGIN)).tolist() == pytest.approx([0, 0.6, 0.8], abs=1e-5)


def test_an_unused_parameter_gets_noise(either_sums):
    model = nn.Sequential(nn.Linear(1, 1, bias=False), nn.Identity())
    model[1].unused = nn.Linear(1, 1, bias=False)
    clipped_sum = only_step(model, torch.optim.SGD(model.parameters()), torch.ones(1, 1), total)
    assert clipped_sum.tolist() == pytest.approx([1 / (1 + MARGIN), 0], abs=1e-5)
    assert model[1].unused.weight.grad != 0


@pytest.mark.parametrize("settings", training.PLANS, ids=str)
def test_a_resumed_run_has_the_same_bits(settings, either_sums):
    whole = training.train(*training.start(settings, key=Key.from_seed(7)))
    assert torch.equal(training.train_with_a_restart(settings, key=Key.from_seed(7)), whole)
    assert not torch.equal(training.train(*training.start(settings)), whole)


@pytest.mark.skipif(torch.cuda.is_available(), reason="there is a GPU")
def test_a_missing_gpu_or_library_is_a_reason_to_use_the_cpu():
    run = dpamp.Run(Plan(schedule="poisson", steps=1, rate=1, sigma=1, divisor=1), 1, 1)
    with pytest.raises(dpamp.UnsupportedError, match="(?i)cuda"):
        _release.on_gpu(run, torch.device("cuda", 0), range(1))


def test_a_scheduler_and_the_ledger_follow_the_steps():
    settings = {"schedule": "poisson", "rate": 0.3}
    model, optimizer, loader = training.start(settings)
    optimizer.load_state_dict(training.start(settings)[1].state_dict(), step=2)
    scheduler = torch.optim.lr_scheduler.ExponentialLR(optimizer, 0.5)
    training.train(model, optimizer, loader, until=3)
    scheduler.step()
    assert (optimizer.original.param_groups[0]["lr"], len(loader)) == (0.005, 12)
    expected = Plan(**training.SIZE | settings).epsilon(1e-5, steps_done=3).value
    assert optimizer.ledger().epsilon(1e-5).value == expected


def test_two_processes_give_the_run_of_one(tmp_path):
    torchrun = [
        sys.executable,
        "-m",
        "torch.distributed.run",
        "--standalone",
        "--local-addr=127.0.0.1",
    ]
    subprocess.run(
        [*torchrun, "--nproc-per-node=2", training.__file__, tmp_path], check=True, timeout=300
    )
    first, second = (torch.load(tmp_path / f"{rank}.pt") for rank in range(2))
    for settings, ours, theirs in zip(
        training.PLANS, first["weights"], second["weights"], strict=True
    ):
        alone = training.train(*training.start(settings, key=Key.from_seed(7)))
        assert torch.equal(ours, theirs)
        assert torch.allclose(ours, alone, rtol=0, atol=1e-12)
    for outcome in first, second:
        assert "same plan" in outcome["two plans"]
        assert "same run" in outcome["two runs"]
        assert "DistributedDataParallel" in outcome["no wrapper"]
        assert "all processes" in outcome["two groups"]
