"""Bad arguments, exceptions, lifetimes, threads and Ctrl-C."""

import concurrent.futures
import copy
import gc
import io
import math
import os
import pickle
import signal
import threading
import time

import numpy as np
import pytest

import dpamp
from dpamp import PLD, Ledger, Plan, _c, _progress

POISSON = {"schedule": "poisson", "steps": 100, "rate": 0.05, "sigma": 1}
SAMPLED = Plan(schedule="minsep-allocation", steps=64, participations=2, bands=4, decay=0, sigma=2)


def endless(**keywords):
    return SAMPLED.delta(1, samples=10**12, threads=1, **keywords)


@pytest.mark.parametrize(
    "settings, kind, message",
    [
        ({"steps": 2**64 + 100}, dpamp.InvalidError, "too large"),
        ({"steps": -1}, dpamp.InvalidError, "not negative"),
        ({"steps": 10.5}, dpamp.InvalidError, "whole number"),
        ({"steps": math.nan}, dpamp.InvalidError, "nan"),
        ({"steps": None}, dpamp.InvalidError, "steps is needed"),
        ({"steps": "100"}, TypeError, "steps must be a number"),
        ({"sigma": True}, TypeError, "sigma must be a number"),
        ({"sigma": math.nan}, dpamp.InvalidError, "sigma"),
        ({"observable_counts": "no"}, TypeError, "True or False"),
        ({"schedule": "poisson\0x"}, dpamp.InvalidError, "null"),
        ({"sigmaa": 1}, TypeError, "did you mean sigma"),
        ({"participations": 2}, dpamp.InvalidError, "rate cannot be combined with participations"),
        ({"dummy_shape": 2}, dpamp.InvalidError, "dummy_shape needs dummies"),
        ({"release": "fast"}, dpamp.InvalidError, "float or exact"),
        ({"taps": {1.5: 0.1}}, dpamp.InvalidError, "has the lag"),
        ({"taps": {-1: 0.1}}, dpamp.InvalidError, "has the lag"),
        ({"preset": "bisr"}, dpamp.InvalidError, "bisr:BANDWIDTH"),
        ({"divisor": "batch-size"}, dpamp.UnsupportedError, "divi"),
    ],
    ids=str,
)
def test_bad_settings_are_named(settings, kind, message):
    with pytest.raises(kind, match=message):
        Plan(**POISSON | settings)


def test_numbers_of_any_type_will_do():
    assert Plan(**POISSON | {"steps": 1e2, "sigma": np.float32(1)}) == Plan(**POISSON)
    assert Plan(**POISSON | {"steps": np.int64(100), "records": None}) == Plan(**POISSON)


def test_each_status_has_its_exception(tmp_path):
    assert dpamp.errors.BY_STATUS.keys() == set(_c.Status) - {_c.Status.OK}
    with pytest.raises(ValueError) as raised:
        Plan(**POISSON).epsilon(2)
    assert pickle.loads(pickle.dumps(raised.value)).argument == "delta"
    with pytest.raises(dpamp.FileError, match="missing.json"):
        Plan.load(tmp_path / "missing.json")


def test_a_bad_output_is_refused_before_the_work(tmp_path):
    stages = []
    with pytest.raises(dpamp.FileError):
        SAMPLED.calibrate(1, 1e-5, output=tmp_path / "no" / "plan", progress=stages.append)
    assert stages == []


def test_what_is_lent_outlasts_its_owner():
    strategy = Plan(schedule="fixed", steps=8, participations=1, taps={2: 0.25}).strategy
    gc.collect()
    others = [Plan(schedule="fixed", steps=8, participations=1, taps={1: 0.5}) for _ in range(9)]
    assert strategy.taps == {2: 0.25} != others[0].strategy.taps


def test_copies():
    plan = Plan(**POISSON).calibrate(1, 1e-5)
    assert pickle.loads(pickle.dumps(plan)).guarantee == plan.guarantee
    assert plan.with_sigma(0.5).guarantee is None
    ledger = Ledger()
    copy.copy(ledger).spend(plan)
    assert ledger.entries == 0
    with pytest.raises(TypeError, match="cannot be copied"):
        copy.deepcopy(dpamp.Key())


def test_a_pld_matches_the_closed_form():
    def normal_tail(x):
        return math.erfc(x / math.sqrt(2)) / 2

    truth = normal_tail(0.5) - math.e * normal_tail(1.5)
    halves = PLD.gaussian(2).repeat(3).compose(PLD.gaussian(2).subsample(1).allocate(1))
    assert truth <= halves.delta(1).value <= truth * 1.002
    assert 0.25 <= PLD.guarantee(0, 1).mix(PLD.laplace(1), 0.25).delta(2).value <= 0.2505


def test_a_tally_merges_its_ranges():
    job = dpamp.Tally(SAMPLED, 0.6, 1e-3, seed=1)
    half = len(job.job) // 2
    assert half > 0
    other = pickle.loads(pickle.dumps(job))
    job.draw(0, half)
    other.draw(half, len(job.job) - half)
    job.merge(other)
    assert job.drawn == job.job
    assert job.certify().guarantee == (0.6, 1e-3, "monte-carlo")


def test_writers_of_one_ledger_lose_nothing(tmp_path):
    def spend(sigma):
        with Ledger.open(tmp_path / "ledger") as ledger:
            time.sleep(0.01)
            ledger.spend(gaussian=sigma)

    with pytest.raises(dpamp.InvalidError, match="does not exist"):
        spend(1)
    with pytest.raises(KeyError), Ledger.open(tmp_path / "ledger", create=True) as ledger:
        ledger.spend(laplace=1)
        raise KeyError
    with pytest.raises(dpamp.InvalidError, match="leave create out"):
        Ledger.open(tmp_path / "ledger", create=True).__enter__()
    with Ledger.open(tmp_path / "ledger"):
        spend(20)
    with concurrent.futures.ThreadPoolExecutor(4) as pool:
        list(pool.map(spend, range(1, 9)))
    assert Ledger.load(tmp_path / "ledger").entries == 10


def test_a_ledger_is_saved_where_it_was_opened(tmp_path, monkeypatch):
    (tmp_path / "elsewhere").mkdir()
    monkeypatch.chdir(tmp_path)
    Ledger().save("ledger")
    with Ledger.open("ledger") as ledger:
        monkeypatch.chdir("elsewhere")
        ledger.spend(gaussian=1)
    assert Ledger.load(tmp_path / "ledger").entries == 1


def test_threads_share_a_ledger():
    ledger = Ledger()
    with concurrent.futures.ThreadPoolExecutor(4) as pool:
        list(pool.map(lambda scale: ledger.spend(laplace=scale), range(1, 2001)))
    assert ledger.entries == 2000


def test_ctrl_c_ends_the_call():
    """The timer can run only if the call has released the GIL."""
    # A shell starts a job in the background with the signal ignored.
    signal.signal(signal.SIGINT, signal.default_int_handler)
    threading.Timer(0.2, os.kill, [os.getpid(), signal.SIGINT]).start()
    with pytest.raises(KeyboardInterrupt):
        endless(progress=False)


def test_what_a_listener_raises_ends_the_call():
    def listen(stage, fraction):
        assert stage and 0 <= fraction <= 1
        raise dpamp.CancelledError("enough")

    with pytest.raises(dpamp.CancelledError, match="enough"):
        endless(progress=listen)
    with concurrent.futures.ThreadPoolExecutor(1) as pool:
        assert str(pool.submit(endless, progress=listen).exception()) == "enough"


@pytest.mark.parametrize("early", [{"stop": lambda: True}, {"time_limit": 1e-9}], ids=list)
def test_stopping_keeps_an_answer(early):
    whole = SAMPLED.epsilon(1e-3, seed=1, max_samples=50000)
    stopped = SAMPLED.epsilon(1e-3, seed=1, max_samples=50000, **early)
    assert stopped.samples < whole.samples
    assert whole.value < stopped.value < math.inf


def test_a_terminal_gets_a_bar(monkeypatch):
    pytest.importorskip("tqdm")

    class Terminal(io.StringIO):
        def isatty(self):
            return True

    monkeypatch.setattr(_progress, "SECONDS_BEFORE_A_BAR", 0)
    for screen, progress, is_drawn in [
        (Terminal(), True, True),
        (Terminal(), False, False),
        (io.StringIO(), True, False),
    ]:
        monkeypatch.setattr("sys.stderr", screen)
        SAMPLED.delta(1, samples=5000, progress=progress)
        assert ("%|" in screen.getvalue()) == is_drawn
