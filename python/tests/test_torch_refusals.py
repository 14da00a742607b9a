"""What dpamp.torch refuses, because the plan would not cover it."""

import copy
import pickle
import warnings

import numpy as np
import pytest
import torch
import training
from torch import nn
from training import PLANS, Job

import dpamp
import dpamp.torch
from dpamp import InvalidError, OutOfOrderError, UnsupportedError
from dpamp.torch import _fingerprint

EVERY_RECORD = {"schedule": "poisson", "steps": 3, "rate": 1, "sigma": 1, "divisor": 1}
DATA = torch.arange(24.0).reshape(6, 4)


def private(model=None, data=DATA, parameters=None, settings=None, **options):
    model = model or nn.Sequential(nn.Linear(4, 4), nn.Linear(4, 1))
    optimizer = torch.optim.SGD(parameters or model.parameters())
    plan = dpamp.Plan(**EVERY_RECORD, **settings or {})
    model, optimizer, loader = dpamp.torch.make_private(model, optimizer, data, plan, **options)
    return model, optimizer, iter(loader)


def mean(model, batch):
    return model(batch).mean()


def step(model, optimizer, batches):
    """A whole step of the plan."""
    for batch in batches:
        mean(model, batch).backward()
        optimizer.step()
        if optimizer.stepped:
            return


def started(model, loss=mean, data=DATA, make=torch.optim.SGD, **options):
    plan = dpamp.Plan(**EVERY_RECORD)
    return dpamp.torch.Training(model, make(model.parameters()), data, plan, loss, **options)


@pytest.mark.parametrize(
    "layer, message",
    [
        (nn.BatchNorm1d(4), "1, a BatchNorm1d, keeps statistics"),
        (nn.SyncBatchNorm(4, track_running_stats=False), "mixes the records"),
        (nn.InstanceNorm1d(4, track_running_stats=True), "statistics"),
        (nn.Embedding(4, 4, max_norm=1).requires_grad_(False), "max_norm"),
        (nn.Linear(4, 4, dtype=torch.complex64), "must be real"),
    ],
    ids=str,
)
def test_layers_that_are_not_covered(layer, message):
    with pytest.raises(UnsupportedError, match=message):
        private(nn.Sequential(nn.Linear(4, 4), layer))


def test_batch_normalisation_that_is_turned_on_later_spends_no_step():
    model = nn.Sequential(nn.Linear(4, 4), nn.BatchNorm1d(4).eval())
    run = started(model)
    model.train()
    with pytest.raises(UnsupportedError, match="statistics"):
        run.backward()
    assert run.steps_done == 0


@pytest.mark.parametrize(
    "learn",
    [
        lambda layer, value: layer.seen.add_(value),
        lambda layer, value: layer.seen.data.add_(value),
        lambda layer, value: setattr(layer, "seen", layer.seen + value),
    ],
)
def test_a_buffer_that_learns_from_the_data_is_refused_and_put_back(learn):
    model = nn.Sequential(nn.Identity(), nn.Linear(4, 1))
    model[0].register_buffer("seen", torch.zeros(()))
    model[0].register_forward_pre_hook(
        lambda layer, given: (learn(layer, given[0].sum()), given)[1]
    )
    with pytest.raises(UnsupportedError, match="0.seen"):
        started(model)
    with pytest.raises(UnsupportedError, match="0.seen"):
        step(*private(model))
    assert model[0].seen == 0


def test_a_step_in_which_a_weight_changed_is_never_released():
    def loss(model, batch):
        if batch[0, 0] == 8:
            model.bias.data += 1
        return mean(model, batch)

    run = started(nn.Linear(4, 1), loss)
    with pytest.raises(UnsupportedError, match="bias changed"):
        run.backward()
    with pytest.raises(OutOfOrderError, match="nothing to release"):
        run.release()
    with pytest.raises(OutOfOrderError, match="cannot go on"):
        run.backward()
    assert all(each.grad is None for each in run.parameters)


@pytest.mark.parametrize("way", ["single", "rows", "layers"])
@pytest.mark.parametrize("index", [-1, 5])
def test_an_index_outside_a_table_reaches_no_other_record(way, index):
    run = started(nn.Embedding(4, 2), data=torch.tensor([[1], [index], [2]]), way=way)
    with pytest.raises((IndexError, RuntimeError), match="out of (range|bounds)"):
        run.backward()


def test_scratch_keeps_no_record():
    model, is_clean = nn.Linear(4, 1), []
    model.register_buffer("scratch", torch.zeros(4), persistent=False)
    model.all, model.total = {}, torch.zeros(4)

    def loss(model, batch):
        is_clean.append(not (model.scratch.any() or model.total.any() or model.all))
        model.last = model.all["last"] = batch
        model.scratch += batch[0]
        model.total.add_(batch[0])
        return mean(model, batch)

    list(started(model, loss, way="single"))
    assert is_clean == [True] * 19
    assert DATA[5].numpy().tobytes() not in pickle.dumps(model)


@pytest.mark.parametrize("name", ["0.codebook", "0.average", "0.counts", "1.bias"])
def test_tensors_that_learn_unseen_by_their_version_counter(name):
    """The moving averages of VQ-VAE and the first step of ActNorm write through `data`."""
    model = nn.Sequential(nn.Identity(), nn.Linear(4, 4))
    model[0].codebook = nn.Parameter(torch.zeros(4), requires_grad=False)
    model[0].register_buffer("average", torch.zeros(4, dtype=torch.bfloat16))
    model[0].register_buffer("counts", torch.zeros(4, 2, dtype=torch.int64)[:, 0])
    model, optimizer, batches = private(model)
    batch = next(batches)
    model.state_dict(keep_vars=True)[name].data.copy_(batch.mean(0))
    mean(model, batch).backward()
    with pytest.raises(UnsupportedError, match=f"{name} changed"):
        optimizer.step()
        step(model, optimizer, batches)


def test_a_second_optimizer_with_the_plain_gradient():
    model, optimizer, batches = private()
    model(next(batches)).mean().backward()
    torch.optim.Adam(model[1].parameters()).step()
    with pytest.raises(UnsupportedError, match="1.weight changed"):
        optimizer.step()


def test_constant_tensors_of_any_kind_and_changes_between_steps_are_allowed():
    model = nn.Sequential(nn.Identity(), nn.Linear(4, 1))
    constants = [torch.eye(2).to_sparse(), torch.eye(2).bool(), torch.eye(2).cdouble().conj()]
    constants += [torch.tensor(torch.nan), torch.zeros(0), torch.ones(1, device="meta")]
    with torch.inference_mode():
        constants.append(torch.ones(1))
    for index, constant in enumerate(constants):
        model[0].register_buffer(f"constant{index}", constant)
    model, optimizer, batches = private(model)
    for batch in batches:
        model(batch).mean().backward()
        optimizer.step()
        model[1].weight.detach().clamp_(-0.5, 0.5)
    assert optimizer.steps_done == 3


def test_a_learning_rate_that_counts_records():
    model, optimizer, batches = private()
    with pytest.raises(UnsupportedError, match="optimizer.stepped"):
        for count, batch in enumerate(batches):
            optimizer.param_groups[0]["lr"] = 1 / (1 + count)
            mean(model, batch).backward()
            optimizer.step()
    assert optimizer.steps_done == 1 and not optimizer.stepped


@pytest.mark.parametrize(
    "options, kind, message",
    [
        ({"loss": lambda model, batch: model(batch)}, InvalidError, r"one real number.*\(1, 2\)"),
        ({"loss": lambda model, batch: 1.0}, InvalidError, "one real number"),
        ({"loss": lambda model, batch: batch.sum()}, InvalidError, "no trained parameter"),
        ({"loss": lambda model, batch: batch.missing}, AttributeError, "missing"),
        ({"make": torch.optim.LBFGS}, UnsupportedError, "LBFGS needs the loss"),
        ({"make": torch.optim.SparseAdam}, UnsupportedError, "sparse gradients"),
        ({"way": "ghost"}, InvalidError, "single, rows or layers"),
        ({"micro_batch_size": 0}, InvalidError, "at least 1"),
        ({"num_workers": -1}, InvalidError, "at least 0"),
        (
            {"way": "rows", "loss": lambda model, batch: mean(model, batch[batch.sum(1) > 0])},
            UnsupportedError,
            "rows does not apply: vmap",
        ),
    ],
)
def test_training_names_the_cause_before_a_step(options, kind, message):
    with pytest.raises(kind, match=message):
        started(nn.Linear(4, 2), **options)


@pytest.mark.parametrize("fused", [False, True])
def test_a_grad_scaler(fused):
    model, plan = nn.Linear(4, 1), dpamp.Plan(**EVERY_RECORD)
    plain = torch.optim.Adam(model.parameters(), fused=fused)
    model, optimizer, loader = dpamp.torch.make_private(model, plain, DATA, plan)
    scaler = torch.amp.GradScaler("cpu")
    scaler.scale(model(next(iter(loader))).mean()).backward()
    with pytest.raises(UnsupportedError, match="GradScaler"):
        scaler.step(optimizer)
    torch.amp.GradScaler("cpu", enabled=False).step(optimizer)
    with pytest.raises(OutOfOrderError, match="repeated"):
        optimizer.step()


def test_skipped_and_repeated_steps():
    model, optimizer, batches = private()
    batch = next(batches)
    with pytest.raises(OutOfOrderError, match="call backward"):
        optimizer.step()
    with pytest.raises(OutOfOrderError, match="optimizer.stepped"):
        optimizer.state_dict()
    optimizer.step(lambda: model(batch).mean().backward())
    with pytest.raises(OutOfOrderError, match="repeated"):
        optimizer.step()
    next(batches)
    with pytest.raises(OutOfOrderError, match="skipped"):
        next(batches)
    assert optimizer.steps_done == 1


def test_no_plain_gradient_reaches_the_weights():
    model, optimizer, batches = private()
    before = copy.deepcopy(model.state_dict())
    model(next(batches)).mean().backward()
    with pytest.raises(OutOfOrderError, match="no noise"):
        optimizer.original.step()
    optimizer.add_param_group({"params": [nn.Parameter(torch.ones(1))]})
    with pytest.raises(UnsupportedError, match="have changed"):
        optimizer.step()
        step(model, optimizer, batches)
    torch.testing.assert_close(model.state_dict(), before, rtol=0, atol=0)


def test_parameters_that_the_run_would_not_cover():
    model = nn.Linear(4, 1)
    with pytest.raises(InvalidError, match="bias is trainable"):
        private(model, parameters=[model.weight])
    with pytest.raises(InvalidError, match="no others"):
        private(model, parameters=[*model.parameters(), nn.Parameter(torch.ones(1))])
    model.bias.requires_grad_(False)
    model, optimizer, batches = private(model)
    model.bias.requires_grad_(True)
    with pytest.raises(UnsupportedError, match="have changed"):
        next(batches)


def test_the_end_of_the_plan():
    job = Job(PLANS[0], "loop")
    job.train()
    with pytest.raises(OutOfOrderError, match="has ended"):
        next(iter(job.loader))
    with pytest.raises(OutOfOrderError):
        job.run.step()
    job.optimizer.step()


@pytest.mark.parametrize("way", ["loop", "single"])
def test_states_that_would_forget_spending(way):
    job = Job(PLANS[0], way, data_fingerprint=b"first")
    saved = job.run.state_dict()
    with pytest.raises(InvalidError, match="holds no run"):
        job.run.load_state_dict(job.optimizer.state_dict())
    with pytest.raises(InvalidError, match="plan"):
        Job(PLANS[1], way, data_fingerprint=b"first").run.load_state_dict(saved)
    with pytest.raises(InvalidError, match="fingerprint"):
        Job(PLANS[0], way, data_fingerprint=b"other").run.load_state_dict(saved)
    job.train(until=1)
    with pytest.raises(OutOfOrderError, match="already begun"):
        job.run.load_state_dict(saved)
    with pytest.raises(TypeError, match="cannot be copied"):
        copy.deepcopy(job.run)


class Noisy:
    """Its inputs are drawn anew at each read."""

    def __init__(self, labels, draw):
        self.labels, self.draw = labels, draw

    def __len__(self):
        return len(self.labels)

    def __getitem__(self, index):
        return self.draw(), self.labels[index]


def unseeded():
    return torch.from_numpy(np.random.default_rng().random(4, np.float32))


@pytest.mark.filterwarnings("ignore:the data set has a generator")
@pytest.mark.parametrize(
    "make",
    [
        lambda labels: torch.utils.data.TensorDataset(torch.ones(31, 4), torch.tensor(labels)),
        lambda labels: [(np.ones(4, np.float32), each) for each in labels],
        lambda labels: Noisy(labels, lambda: torch.randn(4)),
        lambda labels: Noisy(labels, unseeded),
    ],
)
def test_a_resume_with_two_records_exchanged(make):
    labels = [index % 3 for index in range(31)]
    saved = training.first_half(PLANS[2], data=make(labels))
    training.second_half(saved, PLANS[2], data=make(labels))
    labels[16:18] = labels[17], labels[16]
    with pytest.raises(InvalidError, match="fingerprint"):
        training.second_half(saved, PLANS[2], data=make(labels))


def test_a_data_set_with_nothing_steady_needs_a_fingerprint_to_be_saved():
    class Shifting(Noisy):
        def __getitem__(self, index):
            return self.draw(), np.random.default_rng().integers(3)

    data = Shifting(range(31), unseeded)
    with pytest.warns(UserWarning) as warned:
        job = Job(PLANS[2], data=data)
        Job(PLANS[0], data=data).run.state_dict()
        saved = training.first_half(PLANS[2], data=data, data_fingerprint=b"mine")
        training.second_half(saved, PLANS[2], data=data, data_fingerprint=b"mine")
    assert "generator of its own" in str(warned[0].message)
    assert "cannot be saved" in str(warned[1].message)
    with pytest.raises(InvalidError, match="data_fingerprint="):
        job.run.state_dict()


def test_a_huge_data_set_is_not_read_whole():
    reads = []
    data = Noisy(range(10**7), lambda: reads.append(1) or torch.zeros(2**16))
    assert _fingerprint.fingerprint(data) is not None
    assert len(reads) < 200


def test_a_resumed_run_does_not_drop_new_entries_of_its_ledger():
    ledger = dpamp.Ledger()
    ledger.spend(gaussian=5)
    saved = Job(PLANS[0], ledger=ledger).run.state_dict()
    for same in [None, dpamp.Ledger.from_json(ledger.to_json())]:
        run = Job(PLANS[0], ledger=same).run
        run.load_state_dict(training.through_a_file(saved))
        saved = run.state_dict()
    ledger.spend(gaussian=1)
    with pytest.raises(InvalidError, match="ledger is not the one"):
        Job(PLANS[0], ledger=ledger).run.load_state_dict(saved)


def test_a_second_run_on_one_model():
    model, optimizer, batches = private()
    optimizer.remove_hooks()
    with warnings.catch_warnings(action="error"):
        model, optimizer, batches = private(model)
    for batch in batches:
        model(batch).mean().backward()
        optimizer.step()
    with pytest.raises(TypeError, match="already private"):
        dpamp.torch.make_private(model, optimizer, DATA, dpamp.Plan(**EVERY_RECORD))
    with warnings.catch_warnings(action="error"):
        private(model, ledger=optimizer.ledger())[1].remove_hooks()
    with pytest.warns(UserWarning, match="earlier run"):
        private(nn.Sequential(model.requires_grad_(False), nn.Linear(1, 1)))


@pytest.mark.parametrize(
    "arguments, kind, message",
    [
        ({"data": torch.utils.data.DataLoader(DATA)}, TypeError, "read by index"),
        ({"data": []}, InvalidError, "dummy is needed"),
        ({"loss_reduction": "none"}, InvalidError, "mean or sum"),
        ({"settings": {"submodels": 2}}, UnsupportedError, "splits the model"),
        ({"settings": {"clip_groups": [1, 1]}}, InvalidError, "parameter groups"),
        ({"physical_size": 8}, TypeError, "physical_size"),
    ],
)
def test_bad_arguments_leave_the_model_plain(arguments, kind, message):
    model = nn.Linear(4, 1)
    with pytest.raises(kind, match=message):
        private(model, **arguments)
    private(model)
