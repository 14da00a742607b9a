"""The accountants for Opacus and dp-accounting, beside those packages' own."""

import math
import pickle

import dp_accounting as dp
import opacus
import pytest
import torch
from opacus.accountants import create_accountant
from opacus.accountants.utils import get_noise_multiplier

import dpamp.dp_accounting
import dpamp.opacus

GAUSSIAN = dp.GaussianDpEvent(2)
STEP = dp.PoissonSampledDpEvent(0.02, dp.GaussianDpEvent(1.1))
RUN = dp.SelfComposedDpEvent(STEP, 300)
TRUNCATED = dp.TruncatedSubsampledGaussianDpEvent(1000, 0.05, 70, 2)


@pytest.mark.parametrize(
    "event",
    [
        GAUSSIAN,
        RUN,
        dp.ComposedDpEvent([dp.LaplaceDpEvent(3), dp.NoOpDpEvent(), STEP, GAUSSIAN]),
        dp.PoissonSampledDpEvent(0.3, dp.LaplaceDpEvent(1)),
    ],
    ids=str,
)
def test_events_match_dp_accounting(event):
    """Its answer is an upper bound too, and within 1e-4 of the truth on these."""
    ours = dpamp.dp_accounting.Accountant().compose(event, 2)
    theirs = dp.pld.PLDAccountant().compose(event, 2).get_epsilon(1e-6)
    assert theirs * (1 - 1e-4) <= ours.get_epsilon(1e-6) <= theirs * 1.002
    assert ours.get_delta(theirs * 1.002) <= 1e-6 <= ours.get_delta(theirs * 0.998)
    assert pickle.loads(pickle.dumps(ours)).get_epsilon(1e-6) == ours.get_epsilon(1e-6)


def test_truncated_sampling():
    """dp-accounting's bound is looser than ours, and plain sampling costs less than either."""

    def epsilon(accountant, step):
        event = dp.ComposedDpEvent([dp.SelfComposedDpEvent(step, 20), GAUSSIAN])
        return accountant.compose(event, 2).get_epsilon(1e-6)

    ours = epsilon(dpamp.dp_accounting.Accountant(), TRUNCATED)
    plain = epsilon(dp.pld.PLDAccountant(), dp.PoissonSampledDpEvent(0.05, GAUSSIAN))
    assert plain < ours <= epsilon(dp.pld.PLDAccountant(), TRUNCATED) * 1.002
    plan = dpamp.Plan(schedule="poisson", steps=40, rate=0.05, records=1000, max_batch=70, sigma=2)
    alone = dpamp.dp_accounting.Accountant().compose(TRUNCATED, 40).get_epsilon(1e-6)
    assert alone >= plan.epsilon(1e-6, accuracy=1e-5).value * (1 - 1e-5)


@pytest.mark.parametrize(
    "event, cheaper",
    [
        (dp.ZCDpEvent(1 / 8), GAUSSIAN),
        (dp.dp_event.RepeatAndSelectDpEvent(GAUSSIAN, 10, 1), GAUSSIAN),
        (dp.dp_event.RepeatAndSelectDpEvent(RUN, 10, math.inf), RUN),
    ],
    ids=str,
)
def test_events_that_dp_accounting_bounds_by_renyi(event, cheaper):
    ours = dpamp.dp_accounting.Accountant().compose(event).get_epsilon(1e-6)
    assert dp.pld.PLDAccountant().compose(cheaper).get_epsilon(1e-6) < ours
    assert ours <= dp.rdp.RdpAccountant().compose(event).get_epsilon(1e-6) * 1.002


def test_one_sample_serves_all_that_is_inside_it():
    twice = dp.PoissonSampledDpEvent(0.1, dp.SelfComposedDpEvent(GAUSSIAN, 4))
    same = dp.PoissonSampledDpEvent(0.1, dp.GaussianDpEvent(1))
    theirs = dp.pld.PLDAccountant().compose(same).get_epsilon(1e-6)
    ours = dpamp.dp_accounting.Accountant().compose(twice).get_epsilon(1e-6)
    assert theirs * (1 - 1e-4) <= ours <= theirs * 1.002


@pytest.mark.parametrize(
    "event",
    [
        dp.UnsupportedDpEvent(),
        dp.RandomizedResponseDpEvent(0.5, 2),
        dp.SampledWithoutReplacementDpEvent(100, 10, GAUSSIAN),
        dp.SingleEpochTreeAggregationDpEvent(1, 10),
        dp.ComposedDpEvent([GAUSSIAN, dp.ZCDpEvent(1, xi=0.5)]),
        dp.PoissonSampledDpEvent(0.1, dp.ZCDpEvent(1)),
        dp.dp_event.RepeatAndSelectDpEvent(dp.LaplaceDpEvent(1), 10, 1),
        dp.PoissonSampledDpEvent(0.1, TRUNCATED),
        dp.PoissonSampledDpEvent(1.5, GAUSSIAN),
        dp.TruncatedSubsampledGaussianDpEvent(1000, 0.05, 0, 2),
        dp.GaussianDpEvent(math.nan),
        dp.SelfComposedDpEvent(GAUSSIAN, -1),
    ],
    ids=str,
)
def test_what_is_not_supported_is_refused_whole(event):
    accountant = dpamp.dp_accounting.Accountant()
    assert not accountant.supports(event)
    with pytest.raises(dp.UnsupportedEventError):
        accountant.compose(event)
    assert accountant.supports(GAUSSIAN)
    assert accountant.get_epsilon(1e-5) == 0


@pytest.mark.parametrize("event", [dp.NonPrivateDpEvent(), dp.GaussianDpEvent(0)], ids=str)
def test_no_noise_is_no_privacy(event):
    assert dpamp.dp_accounting.Accountant().compose(event).get_epsilon(0.5) == math.inf


def test_a_delta_of_zero():
    accountant = dpamp.dp_accounting.Accountant().compose(dp.LaplaceDpEvent(2), 3)
    assert 1.5 <= accountant.get_epsilon(0) <= 1.5015


@pytest.mark.parametrize("event", [GAUSSIAN, RUN, TRUNCATED, dp.ZCDpEvent(0.1)], ids=str)
def test_the_ends_of_delta(event):
    accountant = dpamp.dp_accounting.Accountant()
    assert accountant.get_epsilon(0) == 0
    accountant.compose(event)
    assert (accountant.get_epsilon(0), accountant.get_epsilon(1)) == (math.inf, 0)


@pytest.mark.parametrize(
    "event",
    [
        lambda sigma: dp.TruncatedSubsampledGaussianDpEvent(1000, 0.05, 70, sigma),
        lambda sigma: dp.dp_event.RepeatAndSelectDpEvent(dp.GaussianDpEvent(sigma), 5, 1),
    ],
    ids=["truncated", "best of"],
)
def test_calibration_starts_from_no_noise(event):
    accountant = dpamp.dp_accounting.Accountant
    sigma = dp.calibrate_dp_mechanism(accountant, event, 1, 1e-5, tol=1e-2)
    assert 0.9 < accountant().compose(event(sigma)).get_epsilon(1e-5) <= 1


def test_other_neighbours_are_refused():
    with pytest.raises(ValueError, match="REPLACE_ONE"):
        dpamp.dp_accounting.Accountant(dp.NeighboringRelation.REPLACE_ONE)


def test_dp_accounting_calibrates_through_it():
    def event(sigma):
        return dp.SelfComposedDpEvent(dp.PoissonSampledDpEvent(0.02, dp.GaussianDpEvent(sigma)), 99)

    sigma = dp.calibrate_dp_mechanism(dpamp.dp_accounting.Accountant, event, 1, 1e-5, tol=1e-3)
    expected = dpamp.Plan(schedule="poisson", steps=99, rate=0.02).calibrate(1, 1e-5).sigma
    assert sigma == pytest.approx(expected, rel=3e-3)


def test_history_is_the_state():
    ours, theirs = create_accountant("dpamp"), create_accountant("prv")
    assert ours.get_epsilon(1e-5) == 0
    for accountant in ours, theirs:
        accountant.history = [(1.5, 0.02, 50)]
        for sigma in [1.5, 1, 1, 1.5]:
            accountant.step(noise_multiplier=sigma, sample_rate=0.02)
    assert (ours.history, len(ours)) == (theirs.history, 54)
    bound = theirs.get_epsilon(1e-5, eps_error=0.01)  # at most twice that error above the truth
    assert bound - 0.02 <= ours.get_epsilon(1e-5, eps_error=0.01) <= bound

    resumed = create_accountant("dpamp")
    resumed.load_state_dict(ours.state_dict())
    assert resumed.get_epsilon(1e-5) == ours.get_epsilon(1e-5)
    resumed.step(noise_multiplier=0, sample_rate=0.02)
    assert resumed.get_epsilon(1e-5) == math.inf


def test_a_sigma_for_each_step():
    accountant = create_accountant("dpamp")
    accountant.history = [(2 * 0.99999**step, 0.004, 1) for step in range(30000)]
    accountant.step(noise_multiplier=1, sample_rate=0.5)
    last = dpamp.Ledger()
    last.spend(dpamp.Plan(schedule="poisson", steps=1, rate=0.5, sigma=1))
    plan = dpamp.Plan(schedule="poisson", steps=30000, rate=0.004, sigma=2, sigma_decay=0.99999)
    expected = plan.epsilon(1e-5, ledger=last).value
    assert accountant.get_epsilon(1e-5) == pytest.approx(expected, rel=1e-3)


def test_opacus_calibrates_through_it():
    rate = 256 / 60000
    sigma = get_noise_multiplier(
        target_epsilon=3, target_delta=1e-5, sample_rate=rate, steps=14063, accountant="dpamp"
    )
    plan = dpamp.Plan(schedule="poisson", steps=14063, rate=rate, sigma=sigma)
    assert 2.99 <= plan.epsilon(1e-5).value <= 3


@pytest.mark.filterwarnings("ignore")
def test_the_privacy_engine_trains_with_it():
    model = torch.nn.Linear(3, 1)
    engine = opacus.PrivacyEngine(accountant="dpamp")
    model, optimizer, loader = engine.make_private_with_epsilon(
        module=model,
        optimizer=torch.optim.SGD(model.parameters(), lr=0.1),
        data_loader=torch.utils.data.DataLoader(
            torch.utils.data.TensorDataset(torch.ones(160, 3)), batch_size=20
        ),
        target_epsilon=2,
        target_delta=1e-5,
        epochs=1,
        max_grad_norm=1,
    )
    for (inputs,) in loader:
        optimizer.zero_grad()
        model(inputs).mean().backward()
        optimizer.step()
    assert 1.99 <= engine.get_epsilon(1e-5) <= 2
