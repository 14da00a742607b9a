import numpy as np
import pytest

import dpamp

SETTINGS = {"schedule": "poisson", "steps": 3, "records": 8, "rate": 1, "dummies": 2}
PLAN = dpamp.Plan(**SETTINGS, sigma=0.001, parties=2, honest_parties=2, loss_bound=4)


@pytest.fixture
def parties(tmp_path):
    paths = [tmp_path / "a", tmp_path / "b"]
    keys = [dpamp.Party.enrol(path) for path in paths]
    return [dpamp.Party(path, "run", keys) for path in paths]


def opened(party):
    return dpamp.Run(PLAN, 4, 3, party=party, data_fingerprint=b"data")


def test_the_server_gets_the_mean_gradient_and_loss_from_reopened_parties(parties):
    server = dpamp.Server(PLAN, 3, "run", parties[0].public_keys)
    for step in range(PLAN.steps):
        for index, party in enumerate(parties):
            run = opened(party)
            count = len(run.next_batch())
            run.accumulate(np.tile([0.5 * index, -0.25, 0.1 * step], (count, 1)))
            run.accumulate_losses(np.full(count, 1.0 + index))
            run.release_message()
            assert run.message(step) == opened(party).message(step)
            with pytest.raises(dpamp.OutOfOrderError, match=f"message of party {index}"):
                server.release()
            server.add(run.message(step))
        assert server.release(dtype=np.float32) == pytest.approx(
            [0.25, -0.25, 0.1 * step], abs=1e-3
        )
        assert server.loss == pytest.approx(1.5, abs=0.04)


def test_sums_that_the_host_kept_are_sent(parties):
    server = dpamp.Server(PLAN, 3, "run", parties[0].public_keys)
    for party in parties:
        run = opened(party)
        count = len(run.next_batch())
        factors = run.whole_factors(np.full((1, count), 0.5))[0]
        run.accumulate_losses(np.zeros(count))
        with pytest.raises(dpamp.InvalidError, match="only it has the sum"):
            run.release_message()
        with pytest.raises(dpamp.InvalidError, match="must be 3"):
            run.release_message(np.zeros(2))
        whole = np.trunc(factors[:, None] * np.float32([0.5, 0, 0])).astype(run.sum_dtype)
        run.release_message(whole_sums=whole.sum(0, dtype=run.sum_dtype))
        server.add(run.message(0))
    assert server.release() == pytest.approx([0.5, 0, 0], abs=1e-3)


def test_mistakes_are_named(parties):
    keys = parties[0].public_keys
    with pytest.raises(dpamp.InvalidError, match="party 1's public key"):
        dpamp.Server(PLAN, 3, "run", [keys[0], keys[1].hex()])
    with pytest.raises(dpamp.InvalidError, match="cut short"):
        dpamp.Server(PLAN, 3, "run", keys).add(b"")
    with pytest.raises(dpamp.UnsupportedError, match="as a party"):
        dpamp.Run(PLAN, 4, 3)
    with pytest.raises(dpamp.InvalidError, match="given a party"):
        dpamp.Run(dpamp.Plan(**SETTINGS, sigma=1), 4, 3).message(0)


def test_the_report_says_who_is_trusted():
    plan = dpamp.Plan(**SETTINGS | {"dummies": 300}, sigma=3, parties=5, honest_parties=3)
    page = plan.report(1e-3).to_html()
    assert "5 parties" in page
    assert "up to 2 of them" in page
    assert "At least 3," in page


def test_searches_count_each_partys_dummies():
    settings = {"records": 30000, "steps": 50, "epsilon": 2, "delta": 1e-5, "work": 0.02}
    alone = dpamp.pad(**settings, max_batch=3000)
    many = dpamp.pad(**settings, max_batch=100, parties=30, honest_parties=15)
    assert many.setting("parties") == 30
    assert many.dummy_share > 4 * alone.dummy_share
    assert many.noise_per_record > 1.1 * 2**0.5 * alone.noise_per_record
