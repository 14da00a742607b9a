"""mpi_train draws the same batches and noise on any ranks, also across a restart."""

import shutil
import unittest

from harness import BANDED, DUMMIES, PARAMETERS, figures
from mpi_harness import MpiTest

STEPS = 12
FLAGS = "--plan plan.json --data few"
PADDED = f"{BANDED} --steps {STEPS} {DUMMIES} --max-batch 230"


class Ranks(MpiTest):
    def draws(self, shares, flags="--seed 1"):
        """Each step's slots and noise over all ranks, of which there is one for each share."""
        traces = self.traces([f"traced_mpi_train {FLAGS} {flags} --share {s}" for s in shares])
        draws = {}
        for step in traces[0]["batch"]:
            slots, noise = [], []
            for share, trace in zip(shares, traces, strict=True):
                first, *values = trace["noise"][step]
                self.assertEqual(first, len(noise))
                self.assertEqual(bool(values), share > 0)
                self.assertTrue(share > 0 or not trace["batch"][step])
                slots += trace["batch"][step]
                noise += values
            self.assertEqual(len(noise), PARAMETERS)
            draws[step] = (sorted(slots), noise)
        return draws

    def assert_same(self, draws, expected):
        # assertEqual would take minutes to describe a difference of this size.
        self.assertEqual(list(draws), list(expected))
        self.assertEqual([step for step in draws if draws[step] != expected[step]], [])

    def assert_any_ranks_agree(self):
        alone = self.draws([1])
        self.assertEqual(list(alone), list(range(STEPS)))
        for shares in ([1, 1], [1, 1, 1, 1], [0, 3, 0, 1]):
            with self.subTest(shares):
                self.assert_same(self.draws(shares), alone)
        return alone

    def test_plain_batches_and_noise(self):
        self.save_plan(f"--schedule poisson --rate 0.05 --steps {STEPS}")
        alone = self.assert_any_ranks_agree()
        other = self.draws([1], "--seed 2")
        for part in range(2):
            self.assertTrue(all(other[step][part] != alone[step][part] for step in alone))

    def test_padded_and_cut_batches_and_banded_noise(self):
        self.save_plan(f"{PADDED} --divisor padded-count")
        batches = [slots for slots, _ in self.assert_any_ranks_agree().values()]
        self.assertTrue(any(-1 in slots for slots in batches))
        self.assertEqual(max(map(len, batches)), 230)

    def test_a_fresh_key_resumes_on_other_ranks(self):
        self.save_plan(PADDED)
        whole = self.draws([1, 1], "--state state --save-every 5")
        rest = {step: whole[step] for step in range(5, STEPS)}
        for shares in ([1], [1, 1], [1, 0, 1, 1]):
            with self.subTest(shares):
                for name in ("weights", "checkpoint"):
                    shutil.copy(self.folder / f"{name}-5", self.folder / "state" / name)
                self.assert_same(self.draws(shares, "--state state"), rest)

    def test_the_real_trainer_learns_what_one_process_does(self):
        self.save_plan(PADDED)
        alone = self.output(f"fashion_train {FLAGS} --seed 1 --state alone")
        together = self.output(f"{self.mpirun} -n 4 mpi_train {FLAGS} --seed 1 --state together")
        self.assertGreater(figures("accuracy", alone)[0], 50)
        self.assertIn("on 4 ranks", together)
        pairs = zip(self.saved("alone")[1], self.saved("together")[1], strict=True)
        self.assertEqual(max(abs(one - other) for one, other in pairs), 0)

    def test_ranks_with_different_plans_stop(self):
        job = self.job([f"mpi_train --data few --steps 2 --epsilon {e}" for e in (1, 2)])
        self.assert_refused(job, "rank 1 has another plan")


unittest.main()
