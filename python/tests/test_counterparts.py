"""Python reaches all that the command does, and gives the command's answers."""

import inspect
import re
import typing

import command
import numpy as np
import pytest

import dpamp
from dpamp import Ledger, Plan

# For each command, the calls that take its flags as keywords.
COUNTERPARTS = {
    "epsilon": [Plan, Plan.epsilon],
    "delta": [Plan, Plan.delta],
    "calibrate": [Plan, Plan.calibrate],
    "steps": [Plan, Plan.most_steps],
    "optimize": [dpamp.optimize],
    "pad": [dpamp.pad],
    "people": [dpamp.compare_sampling],
    "curve": [Plan, Plan.curve],
    "report": [Plan, Plan.report, dpamp.Report.save_html],
    "audit": [dpamp.audit],
    "sample": [Plan, Plan.sample],
    "check-divisor": [dpamp.check_divisor],
    "describe": [Plan, Plan.describe],
    "spend": [Plan, Ledger.spend, Ledger.open],
}

# Flags whose counterpart is a call, and no keyword.
AS_CALLS = {
    ("describe", "output"): Plan.save,
    ("spend", "ledger"): Ledger.open,
    ("report", "html"): dpamp.Report.save_html,
    ("report", "output"): Plan.with_curve,
    **{("spend", flag): Plan.with_curve for flag in ["max_samples", "work", "time_limit"]},
    ("curve", "points"): Plan.curve,
    ("curve", "max_epsilon"): Plan.curve,
    ("curve", "trade_off"): Plan.trade_off,
    ("calibrate", "momentum"): Plan.describe,
    ("calibrate", "learning_rates"): Plan.describe,
    **{
        (name, "dimension"): Plan.describe
        for name in ["epsilon", "delta", "calibrate", "steps", "optimize"]
    },
    **{(name, "sigmas_file"): np.loadtxt for name, calls in COUNTERPARTS.items() if Plan in calls},
    ("spend", "guarantee"): Ledger.spend,
    # A query counts an event that is in its ledger.
    **{
        (name, flag): Ledger.spend
        for name in ["epsilon", "delta", "calibrate", "steps", "curve", "report"]
        for flag in dpamp.Event.__annotations__.keys() - {"epsilon", "delta", "steps_done"}
        | {"unit", "guarantee"}
    },
    **{(name, "plan"): Plan.load for name, calls in COUNTERPARTS.items() if Plan in calls},
}


def keywords_of(call):
    names = set()
    for parameter in inspect.signature(call).parameters.values():
        if parameter.kind == parameter.VAR_KEYWORD:
            names |= typing.get_args(parameter.annotation)[0].__annotations__.keys()
        else:
            names.add(parameter.name)
    return names


def flags_in(help_text):
    return {flag.replace("-", "_") for flag in re.findall(r"^  --([\w-]+)", help_text, re.M)}


def test_each_command_has_a_counterpart():
    listing = command.text("--help").split("Commands:\n")[1].split("\n\n")[0]
    assert set(re.findall(r"^  ([\w-]+)", listing, re.M)) == COUNTERPARTS.keys()


@pytest.mark.parametrize("name", COUNTERPARTS)
def test_each_flag_has_a_counterpart(name):
    own, common = map(flags_in, command.text(name, "--help").split("For every command:"))
    assert own and common
    keywords = set().union(*map(keywords_of, COUNTERPARTS[name]))
    assert {flag for flag in own - keywords if (name, flag) not in AS_CALLS} == set()
    assert common - dpamp.Accounting.__annotations__.keys() == {"json", "help"}


POISSON = {"schedule": "poisson", "steps": 100, "rate": 0.05}
SEPARATED = {"schedule": "minsep-allocation", "steps": 64, "participations": 2}
NOISY = POISSON | {"sigma": 1.2, "release": "exact"}


@pytest.mark.parametrize(
    "query", [{}, {"method": "rdp"}, {"accuracy": 0.1}, {"steps_done": 30}], ids=str
)
def test_epsilon(query):
    ours = Plan(**NOISY).epsilon(1e-5, **query)
    theirs = command.answer("epsilon", **NOISY, delta=1e-5, **query)
    assert (ours.value, ours.add[0]) == (theirs["epsilon"], theirs["epsilon_add"])
    for name in ["delta", "sigma", "method", "kind", "neighbours", "loose", "samples"]:
        assert getattr(ours, name) == theirs[name]


@pytest.mark.parametrize("query", [{}, {"samples": 500, "seed": 3}], ids=str)
def test_delta(query):
    settings = SEPARATED | {"sigma": 1, "release": "exact"} if query else NOISY
    ours = Plan(**settings).delta(1, **query)
    theirs = command.answer("delta", **settings, epsilon=1, **query)
    assert (ours.value, ours.kind) == (theirs["estimate" if query else "delta"], theirs["kind"])


def test_a_certificate():
    settings = SEPARATED | {"bands": 4, "decay": 0.1, "sigma": 2, "release": "exact"}
    query = {"delta": 1e-3, "seed": 1, "max_samples": 20000, "work": 0.01}
    ours = Plan(**settings).epsilon(**query)
    assert ours.samples > 0
    assert ours.value == command.answer("epsilon", **settings, **query)["epsilon"]


def test_calibrate(tmp_path):
    ours = Plan(**POISSON).calibrate(2, 1e-5, output=tmp_path / "plan.json")
    theirs = command.answer("calibrate", **POISSON, epsilon=2, delta=1e-5)
    assert ours.sigma == ours.result.value == theirs["sigma"]
    assert ours.guarantee == (2, 1e-5, "pld")
    assert command.answer("describe", plan=tmp_path / "plan.json")["hash"] == ours.hash


def test_steps():
    theirs = command.answer("steps", **NOISY, epsilon=1.5, delta=1e-5)
    assert 0 < Plan(**NOISY).most_steps(1.5, 1e-5) == theirs["steps"] < 100


def test_curves():
    plan = Plan(**NOISY)
    theirs = command.answer("curve", **NOISY, points=4, max_epsilon=3)
    assert plan.curve(theirs["epsilon"]).values.tolist() == theirs["delta"]
    theirs = command.answer("curve", **NOISY, points=4, trade_off=True)
    ours = plan.trade_off(theirs["false_positive_rate"])
    assert ours.values.tolist() == theirs["true_positive_rate"]
    assert ours.result.neighbours == theirs["neighbours"]


def test_sample():
    settings = POISSON | {"records": 40, "dummies": 2, "release": "exact"}
    ours = [
        [None if slot == dpamp.DUMMY else slot for slot in batch]
        for batch in Plan(**settings).sample(seed=5)
    ]
    assert ours == command.answer("sample", **settings, seed=5)["batches"]


@pytest.mark.parametrize(
    "search",
    [
        {"max_bands": 2},
        {"max_batch": 18},
        {"observable_counts": True, "schedule": "allocation"},
        {"bands": 2, "schedule": "fixed"},
        {"state_bytes": 8, "separation": 4, "flat": True},
        {"max_draws": 2, "momentum": 0.5, "learning_rates": "cosine"},
        {},
    ],
    ids=str,
)
def test_optimize(search):
    asked = {"records": 100, "batch_size": 13, "epochs": 2, "epsilon": 2, "delta": 1e-3} | search
    asked |= {"method": "pld", "accuracy": 0.02, "work": 0.01}
    ours = dpamp.optimize(**asked)
    theirs = command.answer("optimize", **asked)
    assert (ours.sigma, ours.schedule) == (theirs["sigma"], theirs["schedule"])
    assert ours.release == "exact"
    assert ours.learning_rate_factor_adam == theirs["learning_rate_factor_adam"]
    assert ours.candidates[0].dummy_share == theirs.get("dummy_share", 0)
    for name in ["candidates", "trade_offs"]:
        errors = [each.rmse for each in getattr(ours, name)]
        assert errors == [each["rmse"] for each in theirs.get(name, [])]


def test_pad():
    asked = {"records": 300, "max_batch": 40, "steps": 5, "epsilon": 2, "delta": 1e-3}
    ours, theirs = dpamp.pad(**asked, accuracy=0.1), command.answer("pad", **asked, accuracy=0.1)
    for name in ["sigma", "dummies", "dummy_share", "noise_per_record", "direct_noise_per_record"]:
        assert getattr(ours, name) == theirs[name]
    assert ours.direct.sigma == theirs["direct_sigma"]


def test_check_divisor():
    asked = {"records": 1000, "rate": 0.01, "dimension": 10**6, "steps": 100, "delta": 1e-5}
    theirs = command.answer("check-divisor", rule="expected", **asked)
    assert dpamp.check_divisor(rule="expected", **asked) == theirs["epsilon_at_least"] > 0


def test_people(tmp_path):
    asked = POISSON | {"example_counts": {1: 300, 4: 500, 9: 200}, "epsilon": 4, "delta": 1e-4}
    ours = dpamp.compare_sampling(**asked, output=tmp_path / "plan")
    theirs = command.answer("people", **asked)
    assert (ours.noise_ratio, ours.by_examples.group_size) == (theirs["noise_ratio"], theirs["cap"])
    assert ours.by_people.sigma == theirs["people_sigma"]
    assert Plan.load(tmp_path / "plan") == getattr(ours, "by_" + theirs["less_noise"])


def test_a_ledgers_relation_and_a_search(tmp_path):
    relation = {"unit": "person", "neighbours": "replace"}
    with Ledger.open(tmp_path / "ledger", create=True, **relation) as ledger:
        ledger.spend(gaussian=3)
    assert {name: getattr(ledger.epsilon(1e-5), name) for name in relation} == relation
    with pytest.raises(dpamp.Error):
        Plan(**NOISY).epsilon(1e-5, ledger=Ledger(**relation))
    search, ledger = {"best_of": 5, "best_of_shape": "poisson"}, Ledger()
    ledger.spend(Plan(**NOISY), **search)
    theirs = command.answer("epsilon", **NOISY, **search, delta=1e-5)
    assert ledger.epsilon(1e-5).value == theirs["epsilon"]


def test_spend(tmp_path):
    ours, theirs = tmp_path / "ours.json", tmp_path / "theirs.json"
    events = [{"gaussian": 9, "count": 2}, {"laplace": 8}, {"epsilon": 0.1, "delta": 1e-9}]
    events += [
        {"laplace": 2, "laplace_rate": 0.1},
        {"discrete_gaussian": 30, "sensitivity": 2},
        {"zcdp": 0.001},
    ]
    command.answer("spend", ledger=theirs, create=True, steps_done=9, **NOISY)
    for event in events:
        command.answer("spend", ledger=theirs, **event)
    with Ledger.open(ours, create=True) as ledger:
        ledger.spend(Plan(**NOISY), steps_done=9)
        for event in events:
            ledger.spend(**event)
    assert Ledger.load(ours)._spends_as(Ledger.load(theirs))
    assert not ledger._spends_as(Ledger())
    assert (
        ledger.epsilon(1e-5).value == command.answer("epsilon", ledger=ours, delta=1e-5)["epsilon"]
    )
    both = command.answer("epsilon", ledger=ours, delta=1e-5, **NOISY)["epsilon"]
    for spent in [ours, ledger]:
        assert Plan(**NOISY).epsilon(1e-5, ledger=spent).value == both
