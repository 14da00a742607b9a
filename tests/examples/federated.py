"""mpi_federated: parties send masked messages, and a killed job goes on to the same model."""

import time
import unittest

from harness import figures
from mpi_harness import MpiTest

PLAN = "--schedule poisson --rate 0.1 --dummies 30 --dummy-law poisson --honest-parties 2"
FLAGS = "--plan plan.json --data few --seed 1 --learning-rate 1"


class Federated(MpiTest):
    def test_it_learns_and_a_killed_job_ends_with_the_same_weights(self):
        self.save_plan(f"{PLAN} --parties 3 --steps 100")
        line = f"{self.mpirun} -n 4 mpi_federated {FLAGS} --state"
        output = self.output(f"{line} whole")
        self.assertIn("epsilon 8.000 at delta 1e-05", output)
        self.assertGreater(figures("accuracy", output)[0], 60)

        with self.start(f"{line} killed") as job:
            while not (self.folder / "killed/weights").exists() and job.poll() is None:
                time.sleep(0.001)
            job.terminate()
            job.communicate()
        self.assertIn(self.saved("killed")[0], range(1, 101))
        self.output(f"{line} killed")
        self.assertEqual(self.saved("killed"), self.saved("whole"))

    def test_a_plan_for_other_parties_is_refused(self):
        self.save_plan(f"{PLAN} --parties 3 --steps 2")
        line = f"{self.mpirun} -n 3 mpi_federated {FLAGS} --state state"
        self.assert_refused(line, "the plan has 3 parties")


unittest.main()
