"""The apps talk through a grid in memory. Only the example starts Flower, and on loopback."""

import copy
import itertools
import os
import re
import subprocess
import sys
from pathlib import Path

os.environ.update(FLWR_TELEMETRY_ENABLED="0", FLWR_DISABLE_UPDATE_CHECK="1")

import pytest
import torch
from flwr.app import Context, Message, RecordDict
from flwr.supercore.task_identity import TaskIdentity
from torch import nn

import dpamp
import dpamp.flower
import dpamp.torch

EXAMPLE = Path(__file__).parents[2] / "docs/examples/hospitals"
CONTEXT = Context(1, 1, {}, RecordDict(), {})
PLAN = dpamp.Plan(
    schedule="poisson",
    steps=3,
    records=12,
    rate=1,
    dummies=2,
    sigma=0.001,
    clip_norm=10,
    loss_bound=5,
    parties=3,
    honest_parties=2,
)
INPUTS = torch.randn(12, 3, generator=torch.Generator().manual_seed(1))
TARGETS = INPUTS.sum(1, keepdim=True) / 2


@pytest.fixture(autouse=True)
def as_a_task_that_never_waits(monkeypatch):
    TaskIdentity.task_id = TaskIdentity.run_id = TaskIdentity.node_id = 1
    for name in ["POLL_SECONDS", "SECONDS_AFTER_REFUSAL", "SECONDS_AFTER_SILENCE"]:
        monkeypatch.setattr(dpamp.flower, name, 0)


def network():
    torch.manual_seed(0)
    model = nn.Sequential(nn.Linear(3, 4), nn.Tanh(), nn.Linear(4, 1))
    model[0].bias.requires_grad_(False)
    return model, torch.optim.SGD(model.parameters(), 0.1, momentum=0.5)


def loss(model, batch):
    return (model(batch[0]) - batch[1]).square().mean()


class KilledError(BaseException):
    pass


class Consortium:
    """It is the server's grid. `fate(count, reply)` may lose or change a reply, or kill."""

    def __init__(self, folder, fate=lambda count, reply: reply, patience=60):
        folder.mkdir(exist_ok=True)
        self.folder, self.fate, self.patience = folder, fate, patience
        self.keys = [dpamp.Party.enrol(folder / str(index)) for index in range(3)]
        self.apps = [self.start_party(index) for index in range(3)]
        self.counter, self.replies, self.seen = itertools.count(), {}, []

    def start_party(self, index, loss=loss):
        def join():
            own = torch.utils.data.TensorDataset(INPUTS[index::3], TARGETS[index::3])
            party = dpamp.Party(self.folder / str(index), "run", self.keys)
            key = dpamp.Key.from_seed(index)
            return dpamp.torch.Training(*network(), own, PLAN, loss, party=party, key=key)

        return dpamp.flower.client_app(join)

    def get_node_ids(self):
        return range(3)

    def push_messages(self, requests):
        for request in requests:
            count = next(self.counter)
            request.metadata.__dict__["_message_id"] = str(count)
            self.seen.append(self.apps[request.metadata.dst_node_id](request, CONTEXT))
            self.replies[str(count)] = self.fate(count, copy.deepcopy(self.seen[-1]))
            yield str(count)

    def pull_messages(self, ids):
        return [reply for each in ids if (reply := self.replies.pop(each, None)) is not None]

    def train(self, name="run"):
        model, optimizer = network()
        scheduler = torch.optim.lr_scheduler.ExponentialLR(optimizer, 0.5)
        agreed = PLAN, name, self.keys, self.folder / "server.pt"
        federation = dpamp.flower.Federation(model, optimizer, *agreed, scheduler, self.patience)
        self.losses = []
        app = dpamp.flower.server_app(lambda _: federation, lambda f: self.losses.append(f.loss))
        app(self, CONTEXT)
        return nn.utils.parameters_to_vector(model.parameters()).detach()

    def ask(self, step, scale=1):
        weights = [scale * each for each in network()[0].parameters() if each.requires_grad]
        return self.apps[0](Message(dpamp.flower._request(weights, step), 0, "train"), CONTEXT)


def bytes_of(reply):
    return reply.content["message"]["message"].numpy().tobytes()


def test_it_trains_as_one_machine_would_and_replies_hold_only_the_message(tmp_path):
    model, optimizer = network()
    losses = []
    for step in range(PLAN.steps):
        optimizer.param_groups[0]["lr"] = 0.1 * 0.5**step
        optimizer.zero_grad()
        losses.append(loss(model, (INPUTS, TARGETS)))
        losses[-1].backward()
        optimizer.step()
    grid = Consortium(tmp_path)
    expected = nn.utils.parameters_to_vector(model.parameters()).detach()
    assert torch.allclose(grid.train(), expected, atol=1e-3)
    assert grid.losses[1:] == pytest.approx([each.item() for each in losses], abs=0.02)
    assert len(grid.seen) == 9
    assert {(*each.content, *each.content["message"]) for each in grid.seen} == {("message",) * 2}
    assert {len(bytes_of(each)) for each in grid.seen} == {120 + 4 * (17 + 1)}


@pytest.mark.parametrize("when", range(9))
def test_killing_everyone_after_any_reply_gives_the_same_model(tmp_path, when):
    def fate(count, reply):
        if count == when:
            raise KilledError
        return reply

    first = Consortium(tmp_path / "killed", fate)
    with pytest.raises(KilledError):
        first.train()
    again = Consortium(tmp_path / "killed")
    assert torch.equal(again.train(), Consortium(tmp_path / "whole").train())
    assert len({bytes_of(each) for each in first.seen + again.seen}) == 9


def test_a_lost_damaged_or_strange_reply_is_asked_for_again(tmp_path, caplog):
    unreadable = {6: b"", 7: b"PK\3\4", 8: b"\x93NUMPY\1\0\4\0{((("}

    def fate(count, reply):
        if count == 2:
            array = reply.content["message"]["message"]
            array.data = array.data[:-1] + bytes([array.data[-1] ^ 1])
        if count == 4:
            del reply.content["message"]
        if count in unreadable:
            reply.content["message"]["message"].data = unreadable[count]
        return None if count == 0 else reply

    disturbed = Consortium(tmp_path / "disturbed", fate).train()
    assert torch.equal(disturbed, Consortium(tmp_path / "whole").train())
    assert "checksum is wrong" in caplog.text


def test_a_missing_party_is_named_and_nothing_is_lost(tmp_path):
    def fate(count, reply):
        return None if reply.metadata.src_node_id == 1 else reply

    with pytest.raises(dpamp.OutOfOrderError, match="lacks the message of party 1"):
        Consortium(tmp_path / "waited", fate, patience=0.5).train()
    with pytest.raises(dpamp.InvalidError, match="another plan, name"):
        Consortium(tmp_path / "waited").train("other")
    whole = Consortium(tmp_path / "whole").train()
    assert torch.equal(Consortium(tmp_path / "waited").train(), whole)


def test_no_request_gets_a_second_message_for_a_step(tmp_path):
    grid = Consortium(tmp_path)
    assert "has made 0 messages" in grid.ask(1).error.reason
    first = bytes_of(grid.ask(0))
    assert bytes_of(grid.ask(0, scale=2)) == first
    grid.apps[0] = grid.start_party(0)
    assert bytes_of(grid.ask(0, scale=3)) == first
    assert bytes_of(grid.ask(1)) != first
    assert all(grid.ask(step).has_error() for step in [0, 3, -1, 1.5, "1"])


def test_an_exception_stays_with_the_party(tmp_path, caplog):
    def failing(model, batch):
        raise ValueError("patient 1234")

    grid = Consortium(tmp_path)
    grid.apps[0] = grid.start_party(0, failing)
    assert "1234" not in grid.ask(0).error.reason
    assert "patient 1234" in caplog.text


def test_no_weights_make_a_refusal_depend_on_a_record(tmp_path, caplog):
    """The first layer overflows for a feature above `least`, and this loss refuses NaN."""

    def entropy(model, batch):
        return nn.functional.binary_cross_entropy(model(batch[0]), torch.ones(1, 1))

    def join():
        model = nn.Sequential(nn.Linear(1, 1, False), nn.Linear(1, 1, False), nn.Sigmoid())
        own = torch.utils.data.TensorDataset(torch.tensor([[1.5], [0.5]]))
        party = dpamp.Party(tmp_path / "0", "run", grid.keys)
        optimizer = torch.optim.SGD(model.parameters())
        return dpamp.torch.Training(model, optimizer, own, PLAN, entropy, party=party)

    grid, app = Consortium(tmp_path), dpamp.flower.client_app(join)
    for step, least in enumerate([1.6, 1.4]):
        weights = [torch.full((1, 1), torch.finfo().max / least), torch.zeros(1, 1)]
        assert not app(
            Message(dpamp.flower._request(weights, step), 0, "train"), CONTEXT
        ).has_error()
        assert caplog.text.count("adds nothing") == step


@pytest.mark.parametrize("way", ["single", "rows", "layers"])
@pytest.mark.parametrize(
    "kind", [torch.utils.data.TensorDataset, lambda *x: list(zip(*x, strict=True))]
)
def test_a_record_that_fails_adds_nothing_and_changes_no_bit_of_the_others(tmp_path, way, kind):
    def lookup(model, batch):
        noise = nn.functional.dropout(batch[0].mul_(2), 0.5)
        return loss(model, (noise, batch[1])) * torch.tensor([1, torch.nan]).index_select(
            0, batch[2]
        )

    def sums(folder, mark):
        marks = torch.tensor([mark, 0, 0, 0, 0, mark, mark, 0, 0, 0, 0, 0])
        party = dpamp.Party(folder / "0", "run", Consortium(folder).keys)
        options = {"party": party, "key": dpamp.Key.from_seed(1), "way": way, "micro_batch_size": 8}
        own, dummy = kind(INPUTS, TARGETS, marks), (INPUTS[1], TARGETS[1], marks[1])
        training = dpamp.torch.Training(*network(), own, PLAN, lookup, dummy=dummy, **options)
        training.accumulate()
        return training.run.whole_sum().tolist(), training.run.loss_sum()

    not_finite = sums(tmp_path / "not finite", 1)
    assert sums(tmp_path / "failing", 2) == not_finite != sums(tmp_path / "sound", 0)


def test_a_way_that_one_steps_weights_forced_does_not_last(tmp_path):
    """Or the record that brought its shape into that step would change the bits of later ones."""

    def counted(model, batch):
        calls.append(None)
        return model(batch[:, :3]).sum()

    calls, own = [], [INPUTS[0], *torch.ones(23, 4)]
    party = dpamp.Party(tmp_path / "0", "run", Consortium(tmp_path).keys)
    options = {"party": party, "way": "rows", "micro_batch_size": 64}
    training = dpamp.torch.Training(*network(), own, PLAN, counted, **options)
    for value, is_single in [(torch.nan, True), (1, False)]:
        nn.init.constant_(training.parameters[0], value)
        calls.clear()
        training.backward()
        assert (len(calls) > 23) == is_single


def test_a_loop_that_would_spend_the_steps_without_the_server_is_refused(tmp_path):
    party = dpamp.Party(tmp_path / "0", "run", Consortium(tmp_path).keys)
    with pytest.raises(dpamp.UnsupportedError, match="server's weights"):
        dpamp.torch.make_private(*network(), INPUTS, PLAN, party=party)


def test_the_guide_quotes_the_example():
    page = (EXAMPLE.parents[1] / "guide/parties.md").read_text()
    source = "".join(path.read_text() for path in EXAMPLE.glob("app/*.py")).replace("\n    ", "\n")
    blocks = re.findall(r"```py\n(.*?)```", page, re.S)
    assert len(blocks) == 3
    assert [block for block in blocks if block not in source] == []


def test_the_example_trains_over_flower_and_runs_no_code_from_the_server(tmp_path):
    command = [sys.executable, EXAMPLE / "launch.py", "--quick", "--state", tmp_path]
    output = subprocess.run(command, check=True, stdout=subprocess.PIPE, text=True).stdout
    assert "epsilon 4.000 at delta 1e-05" in output
    assert float(re.search(r"test accuracy ([\d.]+)", output)[1]) > 30
    assert [path.name for path in tmp_path.glob("*/apps")] == ["apps"]
    assert (tmp_path / "flower-server/apps").is_dir()
