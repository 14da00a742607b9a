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
