"""A run on NumPy arrays."""

import numpy as np
import pytest

import dpamp
from dpamp import Checkpoint, Key, Plan, Run

EVERY_RECORD = {"schedule": "poisson", "steps": 3, "rate": 1, "sigma": 1, "divisor": 1}


def take_step(run):
    slots = run.next_batch()
    run.accumulate(slots[:, None] / 32, np.full((len(slots), 1), 0.5, np.float16))
    return slots.tolist(), run.release().tolist()


def test_one_key_gives_the_run_of_c_across_a_resume(run_in_c, tmp_path):
    plan, expected = run_in_c
    run = Run(
        plan, 50, [1, 1], key=Key.from_bytes(Key.from_seed(7).to_bytes()), record_ids=range(50)
    )
    steps = [take_step(run) for _ in range(5)]
    run.save(tmp_path / "checkpoint")
    checkpoint = Checkpoint.load(tmp_path / "checkpoint")
    assert (checkpoint.step, checkpoint.plan) == (5, plan)
    run = Run.resume(checkpoint, 5, plan, 50, [1, 1], record_ids=range(50))
    steps += [take_step(run) for _ in range(5, plan.steps)]
    assert steps == expected


def test_arrays_of_the_wrong_size_never_reach_the_library():
    run = Run(Plan(**EVERY_RECORD), 4, [2, 3])
    run.next_batch()
    for gradients in [
        [np.ones((4, 2))],
        [np.ones((4, 2)), np.ones((3, 3))],
        [np.ones((4, 2)), np.ones((4, 2))],
        [np.ones((4, 2)), np.ones(12)],
        [None, None],
    ]:
        with pytest.raises(dpamp.InvalidError, match="gradients"):
            run.accumulate(*gradients)
    with pytest.raises(TypeError, match="not int64"):
        run.accumulate(np.ones((4, 2), np.int64), None)
    with pytest.raises(dpamp.InvalidError, match="norms"):
        run.clip_factors(np.ones((1, 4)))
    with pytest.raises(dpamp.OutOfOrderError):
        run.release()
    run.accumulate(np.full((2, 4), 0.25).T, None)
    assert run.clipped_sum() == pytest.approx([1, 1, 0, 0, 0])
    with pytest.raises(dpamp.InvalidError, match="sums"):
        run.release(np.ones(4))
    assert run.release(dtype=np.float16).dtype == np.float16


def test_factors_are_safe_in_their_type():
    run = Run(Plan(**EVERY_RECORD), 2, 2)
    run.next_batch()
    (factors,) = run.clip_factors([[5, np.nan]], dtype=np.float16)
    assert 0.99 < np.linalg.norm((np.float16([3, 4]) * factors[0]).astype(float)) <= 1
    assert (factors[1], run.non_finite) == (0, 1)


def test_ranks_and_devices_release_the_bits_of_one_process():
    plan = Plan(**EVERY_RECORD, records=4, loss_bound=8)
    rows = np.float32([[3, 4], [0.1, 0.2], [np.nan, 1], [-1e9, 7]])
    losses = np.array([1, 2.5, 100, 0.3])
    alone, host, device = (
        Run(plan, 4, 2, key=Key.from_seed(1), record_range=range(*ends))
        for ends in [(0, 4), (0, 1), (1, 4)]
    )
    for run in (alone, host):
        slots = run.next_batch()
        run.accumulate(rows[slots])
        run.accumulate_losses(losses[slots])
    slots = device.next_batch()
    (factors,) = device.whole_factors([np.linalg.norm(rows[slots].astype(float), axis=1)])
    device.accumulate_losses(losses[slots])
    total = host.whole_sum()
    total += (factors[:, None] * rows[slots])[factors > 0].astype(host.sum_dtype).sum(0)
    assert total.dtype == np.int32
    assert (total * host.sum_unit).tolist() == alone.clipped_sum().tolist()
    assert host.release(whole_sums=total).tolist() == alone.release().tolist()
    assert host.release_loss(host.loss_sum() + device.loss_sum()) == alone.release_loss()


def test_sums_in_a_narrow_or_wrong_type_are_refused():
    run = Run(Plan(**EVERY_RECORD), 0, 2)
    run.next_batch()
    for dtype in (np.float16, dpamp.BFLOAT16):
        with pytest.raises(dpamp.UnsupportedError, match="16 bits"):
            run.release(np.zeros(2, dtype))
    with pytest.raises(dpamp.InvalidError, match="int64"):
        run.release(whole_sums=np.zeros(2, np.int32))


def test_the_whole_sum_outlives_its_run():
    run = Run(Plan(**EVERY_RECORD), 1, 1)
    run.next_batch()
    run.accumulate([[0.5]])
    total, unit = run.whole_sum(), run.sum_unit
    del run
    assert total * unit == 0.5


def test_a_split_plan_gives_each_slot_its_part():
    halves = {"partition": [(1, 0), (1, 1)]}
    for split, kept_by in [
        ({"submodels": 2}, lambda run, slot: np.arange(2) == run.submodel(slot)),
        ({"dropout": 0.5}, Run.dropout_mask),
    ]:
        run = Run(Plan(**EVERY_RECORD, **split, **halves), 40, 2)
        kept = sum(kept_by(run, slot) for slot in range(len(run.next_batch())))
        run.accumulate(np.full((40, 2), 0.125))
        assert run.clipped_sum() == pytest.approx(kept / 8)


def test_the_ledger_counts_what_came_before():
    plan, before = Plan(**EVERY_RECORD), dpamp.Ledger()
    before.spend(gaussian=1, count=2)
    run = Run(plan, 1, 1, ledger=before)
    run.next_batch()
    assert run.ledger().epsilon(1e-5).value == pytest.approx(plan.epsilon(1e-5).value, rel=1e-3)
