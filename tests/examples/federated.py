"""mpi_federated: parties pad with their own keys, and the aggregator cuts the pool."""

import unittest

from harness import PIXELS, RECORDS, figures, write_part
from mpi_harness import MpiTest

PLAN = "--schedule poisson --rate 0.05 --steps 40 --dummies 6 --max-batch 78"


class Federated(MpiTest):
    def test_it_learns(self):
        flags = "--max-batch 128 --steps 128 --seed 1 --learning-rate 2"
        output = self.output(f"{self.mpirun} -n 4 mpi_federated {flags}")
        self.assertIn("epsilon 2.000 at delta 1e-05", output)
        self.assertGreater(figures("accuracy", output)[0], 74)

    def test_the_sum_holds_exactly_the_kept_records(self):
        """With equal pictures and no learning, the sum's norm counts the records in it."""
        write_part(self.folder / "few", "train", b"\xff" * PIXELS * RECORDS, bytes(RECORDS))
        self.save_plan(PLAN)
        command = "traced_mpi_federated --plan plan.json --data few --learning-rate 0 --seed 1"
        aggregator, *parties = self.traces([command] * 4)
        pools = [sum((party["padded"][step] for party in parties), []) for step in range(40)]
        for step, pool in enumerate(pools):
            kept = {int(position) for position in aggregator["kept"][step]}
            self.assertEqual(len(kept), min(len(pool), 78))
            records = sum(pool[position] >= 0 for position in kept)
            self.assertAlmostEqual(aggregator["squared_sum"][step][0] ** 0.5, records, places=6)
        self.assertEqual({len(pool) > 78 for pool in pools}, {True, False})

        dummies = {tuple(batch.count(-1) for batch in p["padded"].values()) for p in parties}
        self.assertEqual(len(dummies), len(parties))
        for counts in dummies:
            self.assertAlmostEqual(sum(counts) / len(counts), 6, delta=2.5)

    def test_plans_that_do_not_hide_each_count_are_refused(self):
        line = f"{self.mpirun} -n 2 mpi_federated --data few"
        self.assert_refused(f"{line} --steps 2", "each party's count is seen")
        self.save_plan(f"{PLAN} --honest-parties 2")
        self.assert_refused(f"{line} --plan plan.json", "each party's count is seen")


unittest.main()
