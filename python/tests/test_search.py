"""What the searches take from Python alone, and the learning rates of a plan."""

import pickle

import pytest

import dpamp

RUN = {"records": 300, "max_batch": 40, "steps": 12, "epsilon": 2, "delta": 1e-3, "accuracy": 0.1}


def test_pad_takes_a_strategy_as_it_takes_its_terms():
    asked = RUN | {"schedule": "cyclic-poisson", "separation": 3}
    taps = {1: 0.5}
    by_object = dpamp.pad(**asked, strategy=dpamp.Strategy.from_taps(taps))
    assert by_object.strategy.taps == taps
    assert by_object.hash == dpamp.pad(**asked, taps=taps).hash


@pytest.mark.parametrize("chosen", [{"sigma": 1}, {"strategy": dpamp.Strategy.lambda_cgd(0.5)}])
def test_optimize_refuses_what_it_chooses(chosen):
    with pytest.raises(dpamp.InvalidError, match="the search chooses it"):
        dpamp.optimize(**RUN, participations=2, **chosen)


def test_only_a_calibrated_plan_has_learning_rates():
    draft = dpamp.Plan(schedule="cyclic-poisson", steps=100, participations=2, bands=8)
    assert draft.learning_rate_factor_sgd is None
    plan = draft.calibrate(4, 1e-5)
    unasked = plan.to_json()
    assert 1 < plan.learning_rate_factor_sgd < plan.learning_rate_factor_adam
    assert plan.to_json() == unasked
    described = pickle.loads(pickle.dumps(plan)).describe()
    assert described["learning_rate_factor_adam"] == plan.learning_rate_factor_adam
