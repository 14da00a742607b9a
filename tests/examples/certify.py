"""mpi_certify gives one certificate on any number of ranks, and a trainer runs its plan."""

import json
import unittest

from harness import BANDED, RECORDS, figures
from mpi_harness import MpiTest

PLAN = f"{BANDED} --steps 48 --records {RECORDS}"


class Certify(MpiTest):
    def certify(self, ranks, output):
        return f"{self.mpirun} -n {ranks} mpi_certify draft.json 4 1e-3 {output} 7"

    def test_any_ranks_certify_the_same_plan(self):
        self.output(f"dpamp describe {PLAN} --output draft.json")
        outputs = {self.output(self.certify(ranks, f"{ranks}.json")) for ranks in (1, 2, 4)}
        plans = {(self.folder / f"{ranks}.json").read_text() for ranks in (1, 2, 4)}
        self.assertEqual((len(outputs), len(plans)), (1, 1))

        alone = self.output(f"dpamp calibrate {PLAN} --epsilon 4 --delta 1e-3 --seed 1 --json")
        sigma = figures("certified sigma", outputs.pop())[0]
        self.assertAlmostEqual(sigma / json.loads(alone)["sigma"], 1, delta=0.03)
        trained = self.output("fashion_train --plan 4.json --data few")
        self.assertIn("epsilon 4.000 at delta 0.001", trained)

    def test_too_little_noise_is_not_certified(self):
        self.output(f"dpamp describe {PLAN} --sigma 0.4 --output draft.json")
        self.assert_refused(self.certify(2, "plan.json"), "mpi_certify: ")
        self.assertFalse((self.folder / "plan.json").exists())


unittest.main()
