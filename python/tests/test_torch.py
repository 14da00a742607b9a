"""What dpamp.torch computes, beside C and beside sums that are known."""

import contextlib
import itertools

import pytest
import torch
import training
import updates
from torch import nn
from training import PLANS, Job
from updates import WAYS, clipped_sum, every_record

import dpamp
import dpamp.torch
from dpamp import Key, Plan
from dpamp.torch import _release

CLOSE = {"abs": 2e-3}  # The run clips to a little less than its norm.


def total(model, inputs):
    return model(inputs).sum()


def test_one_key_gives_the_run_of_c(run_in_c):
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
    )
    steps, slots = [], []
    for inputs in loader:
        total(model, inputs).backward()
        optimizer.step()
        slots.append(int(inputs[0, 0] * 32))
        if optimizer.stepped:
            steps.append((slots, model.weight.grad[0].tolist()))
            slots = []
    assert steps == [(slots or [dpamp.DUMMY], update) for slots, update in expected]

    for way in "single", "rows":
        options = {"key": Key.from_seed(7), "way": way, "micro_batch_size": 2}
        run = dpamp.torch.Training(
            model, optimizer.original, data, plan, total, ledger=dpamp.Ledger(), **options
        )
        assert [model.weight.grad[0].tolist() for _ in run] == [each for _, each in expected]


@pytest.mark.parametrize("way", WAYS)
def test_huge_and_broken_records_stay_within_the_clip(way):
    data = torch.tensor([[3e17, 4e17], [torch.nan, 1], [torch.inf, 1], [0, 0], [0.25, 0]])
    result = clipped_sum(way, nn.Linear(2, 1, bias=False), data, total)
    assert result.tolist() == pytest.approx([0.85, 0.8], **CLOSE)


@pytest.mark.parametrize("way", WAYS)
def test_a_persons_mean_gradient_is_clipped(way):
    data = torch.tensor(
        [[torch.nan, 0], [0.5, 0], [9, 3], [0, 0.25], [-9, 3], [0, 0.125], [1 / 8, 0]]
    )
    plan, owners = every_record(examples_per_slot=3), [9, 1, 2, 1, 2, 3, 4]
    result = clipped_sum(way, nn.Linear(2, 1, bias=False), data, total, plan, owners=owners)
    assert result.tolist() == pytest.approx([0.375, 1.25], **CLOSE)


@pytest.mark.parametrize("way", WAYS)
def test_parameter_groups_are_clip_groups(way):
    def groups(model):
        return [{"params": [model.weight]}, {"params": [model.bias]}]

    plan, data = every_record(clip_groups=[3, 4]), torch.tensor([[0.0, 9]])
    result = clipped_sum(way, nn.Linear(2, 1), data, total, plan, groups)
    assert result.tolist() == pytest.approx([0, 0.6, 0.8], **CLOSE)


@pytest.mark.parametrize("way", ["single", "rows", "device"])
@pytest.mark.parametrize("split", [{"submodels": 2}, {"dropout": 0.5}], ids=str)
def test_the_loss_is_given_the_mask_that_the_run_enforces(way, split):
    plan = every_record(partition=[(1, 0), (1, 1)], **split)
    model, data = nn.Linear(2, 1, bias=False), torch.full((40, 2), 0.5)

    def result(loss):
        return clipped_sum(way, model, data, loss, plan)

    kept = result(lambda model, inputs, mask: total(model, inputs * mask))
    assert 5 < kept.min() <= kept.max() < 15
    assert torch.equal(result(lambda model, inputs, mask: total(model, inputs)), kept)
    assert not result(lambda model, inputs, mask: total(model, inputs * ~mask)).any()


@pytest.mark.parametrize("way", WAYS)
def test_an_unused_parameter_and_an_empty_data_set_get_noise(way):
    model = nn.Sequential(nn.Linear(1, 1, bias=False), nn.Identity())
    model[1].unused = nn.Linear(1, 1, bias=False)
    noise = updates.update(way, model, [], total, dummy=torch.ones(1))
    update = updates.update(way, model, torch.ones(1, 1), total)
    assert noise.all()
    assert (update - noise).tolist() == pytest.approx([1, 0], **CLOSE)


@pytest.mark.parametrize("way", ["loop", "single", "layers"])
@pytest.mark.parametrize("settings", PLANS, ids=str)
def test_a_run_from_a_seed_resumes_with_the_same_bits(settings, way):
    whole = Job(settings, way, key=Key.from_seed(7)).train()
    saved = training.first_half(settings, way, key=Key.from_seed(7))
    assert torch.equal(training.second_half(saved, settings, way), whole)


@pytest.mark.parametrize("way", ["loop", "single"])
def test_a_resume_repeats_its_noise_only_if_it_is_told_its_step(way):
    weights, state = training.first_half(PLANS[2], way)

    def resumed(step):
        job = Job(PLANS[2], way, weights=weights)
        job.run.load_state_dict(state, step=step)
        return job.train(until=4)

    assert torch.equal(resumed(3), resumed(3))
    assert (resumed(None) != resumed(None)).float().mean() > 0.9


@pytest.mark.parametrize("settings", PLANS, ids=str)
def test_the_sums_of_a_device_give_the_bits_of_the_library(settings):
    with updates.as_on_a_device():
        ours = Job(settings, key=Key.from_seed(7)).train()
    assert torch.equal(ours, Job(settings, key=Key.from_seed(7)).train())


@pytest.mark.parametrize("way", ["single", "layers"])
def test_the_loss_is_clamped_and_has_noise(way):
    model = nn.Linear(1, 1, bias=False)
    nn.init.ones_(model.weight)
    data, optimizer = torch.tensor([[0.5], [1], [100]]), torch.optim.SGD(model.parameters(), lr=0)
    plan = every_record(steps=2, loss_bound=2, divisor=3)
    run = dpamp.torch.Training(model, optimizer, data, plan, total, way=way, key=Key.from_seed(1))
    assert run.loss is None
    first, second = (run.loss for _ in run)
    assert first != second
    assert [first, second] == pytest.approx([3.5 / 3] * 2, abs=0.03)  # Four deviations.


def test_backward_leaves_the_step_to_the_host():
    job, same = Job(PLANS[2], key=Key.from_seed(7)), Job(PLANS[2], key=Key.from_seed(7))
    before = job.model[0].weight.clone()
    with pytest.raises(dpamp.OutOfOrderError, match="nothing to release"):
        job.run.release()
    with torch.no_grad():
        job.run.accumulate()
    assert all(each.grad is None for each in job.run.parameters)
    job.run.release()
    assert torch.equal(job.model[0].weight, before)
    job.optimizer.step()
    assert torch.equal(job.train(), same.train())
    assert job.run.is_finished and len(job.run) == 8 and list(job.run) == []
    with pytest.raises(dpamp.OutOfOrderError):
        job.run.backward()


@pytest.mark.parametrize("way", ["single", "layers"])
def test_a_step_that_was_interrupted_goes_on_with_the_same_bits(way):
    options = {"key": Key.from_seed(7), "micro_batch_size": 4}
    job, calls = Job(PLANS[1], way, **options), itertools.count(1)

    def interrupt(*_):
        if next(calls) % 5 == 0:
            raise KeyboardInterrupt

    job.model.register_forward_pre_hook(interrupt)
    while not job.run.is_finished:
        with contextlib.suppress(KeyboardInterrupt):
            job.train()
    assert next(calls) > 10
    assert torch.equal(job.train(), Job(PLANS[1], way, **options).train())


def test_epsilon_follows_the_steps():
    settings = {"schedule": "poisson", "rate": 0.3}
    job = Job(settings)
    job.run.load_state_dict(Job(settings).run.state_dict(), step=2)
    assert next(iter(job.run)) == 2
    expected = Plan(**training.SIZE | settings).epsilon(1e-5, steps_done=3).value
    assert job.run.epsilon(1e-5) == expected
    with pytest.raises(dpamp.InvalidError, match="delta is needed"):
        job.run.epsilon()


SCHEDULERS = torch.optim.lr_scheduler


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize(
    "make",
    [
        lambda optimizer: SCHEDULERS.StepLR(optimizer, 3, 0.5),
        lambda optimizer: SCHEDULERS.OneCycleLR(optimizer, 1, total_steps=8),
        lambda optimizer: SCHEDULERS.SequentialLR(
            optimizer,
            [SCHEDULERS.LinearLR(optimizer), SCHEDULERS.ExponentialLR(optimizer, 0.5)],
            [4],
        ),
    ],
)
@pytest.mark.parametrize("on_original", [False, True])
def test_a_scheduler_that_is_stepped_for_each_record_counts_batches(make, on_original):
    job, right = (Job(PLANS[1], way, key=Key.from_seed(7)) for way in ("loop", "single"))
    scheduler = make(job.optimizer if on_original else job.run)
    for batch in job.loader:
        training.loss_of(job.model, batch).backward()
        job.run.step()
        scheduler.step()
    by_batch = make(right.optimizer)
    for _ in right.run:
        by_batch.step()
    assert scheduler.last_epoch == 8
    assert torch.equal(job.model[0].weight, right.model[0].weight)


def test_the_way_follows_shapes_and_never_another_record():
    def way(data, model=None, loss=total, **options):
        model = model or nn.Sequential(nn.Embedding(1000, 64), nn.Linear(64, 2))
        optimizer = torch.optim.SGD(model.parameters())
        plan = Plan(schedule="poisson", steps=1, rate=0.25, records=1024, sigma=1)
        return dpamp.torch.Training(model, optimizer, data, plan, loss, **options).way

    tokens = torch.ones(2, 2**17, dtype=torch.int64)
    assert way(tokens[:, :7])[:2] == way(list(tokens[:, :8]))[:2] == ("layers", 288)
    assert way(torch.ones(2, 3), nn.Linear(3, 1))[:2] == ("rows", 288)
    assert way(list(tokens[:, :7]), micro_batch_size=4)[:2] == ("layers", 4)
    assert "share these shapes" in way(list(tokens[:, :7])).reason
    assert "long" in way(tokens).reason
    assert "item" in way(tokens[:, :8], loss=lambda m, b: total(m, b) * b.sum().item()).reason
    named = [{"name": "a", "tokens": tokens[0, :8]}]
    assert "plain tensors" in way(named, loss=lambda m, b: total(m, b["tokens"])).reason


def test_a_loss_that_stops_suiting_vmap_goes_on_one_at_a_time():
    model, is_late = nn.Linear(2, 1, bias=False), False

    def loss(model, inputs):
        return total(model, inputs) * (len(inputs.nonzero()) / 2 if is_late else 1)

    optimizer, data = torch.optim.SGD(model.parameters()), torch.full((20, 2), 0.5)
    run = dpamp.torch.Training(model, optimizer, data, every_record(steps=2), loss)
    assert run.way.name == "rows"
    for _ in run:
        is_late = True
        assert model.weight.grad[0].tolist() == pytest.approx([10, 10], abs=0.02)


def test_an_autocast_around_the_loop_sees_each_steps_weights():
    around, inside = Job(PLANS[2], key=Key.from_seed(7)), Job(PLANS[2], key=Key.from_seed(7))
    with torch.autocast("cpu", torch.bfloat16):
        weights = around.train()
    for until in range(1, 9):
        with torch.autocast("cpu", torch.bfloat16):
            expected = inside.train(until)
    assert torch.equal(weights, expected)


def test_a_parameter_that_the_loss_holds_itself_is_not_left_out():
    model = nn.Linear(2, 1, bias=False)
    weight = nn.init.constant_(model.weight, 0.25)
    optimizer, data = torch.optim.SGD([weight]), torch.zeros(20, 2)

    def loss(model, inputs):
        return total(model, inputs) + weight.square().sum()

    dpamp.torch.Training(model, optimizer, data, every_record(), loss, way="layers").backward()
    assert weight.grad[0].tolist() == pytest.approx([10, 10], abs=0.02)


@pytest.mark.parametrize("way", ["loop", None])
def test_a_compiled_model(way):
    model, data = nn.Sequential(nn.Linear(2, 3), nn.Tanh()), torch.randn(9, 2)
    compiled = torch.compile(model, backend="aot_eager")
    right = clipped_sum("single", model, data, total)
    torch.testing.assert_close(clipped_sum(way, compiled, data, total), right, rtol=0, atol=1e-5)


@pytest.mark.skipif(torch.cuda.is_available(), reason="there is a GPU")
def test_a_missing_gpu_or_library_is_a_reason_to_use_the_cpu():
    with pytest.raises(dpamp.UnsupportedError, match="(?i)cuda"):
        _release.on_gpu(dpamp.Run(every_record(), 1, 1), torch.device("cuda", 0))
