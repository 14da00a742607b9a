"""Each example without MPI runs, on little data, and refuses bad input by name."""

import gzip
import json
import os
import shutil
import unittest
from pathlib import Path

from harness import BANDED, BUILD, PIXELS, ExampleTest, figures, write_part

TRAIN = "fashion_train --data few --seed 1"


class SmallPrograms(ExampleTest):
    """Their keys are fresh, so the margins are over six standard deviations of the result."""

    def test_shortest(self):
        for program in ("shortest", "shortest_cxx"):
            self.assertAlmostEqual(figures("^mean", self.output(program))[0], 0.5, delta=0.04)

    def test_people(self):
        """The mean over examples would be 0.25."""
        self.assertAlmostEqual(figures("^mean", self.output("people"))[0], 0.5, delta=0.03)

    def test_integrate_steps(self):
        plan = "--schedule poisson --rate 0.1 --steps 200 --records 10000 --sigma 1"
        self.output(f"dpamp describe {plan} --output plan.json")
        output = self.output("integrate_steps plan.json checkpoint")
        self.assertAlmostEqual(figures("^means", output)[0], 0.5, delta=0.025)
        self.assertAlmostEqual(figures("and", output)[0], 0.25, delta=0.025)

    def test_one_record(self):
        output = self.output("one_record")
        self.assertAlmostEqual(figures("slope", output)[0], 2, delta=0.05)
        self.assertAlmostEqual(figures("offset", output)[0], 1, delta=0.02)
        first, *_, last = figures("loss", output)
        self.assertGreater(first, 0.15)
        self.assertAlmostEqual(last, 0, delta=0.07)

    def test_tensor_steps(self):
        output = self.output("tensor_steps")
        self.assertAlmostEqual(figures("slope", output)[0], 2, delta=0.07)
        self.assertAlmostEqual(figures("offset", output)[0], 1, delta=0.04)
        self.assertAlmostEqual(figures("clip norm", output)[0], 0.66, delta=0.07)

    def test_the_network_trains_twice_at_one_budget(self):
        for steps in (1, 32):
            output = self.output(f"fashion_mlp --data few --seed 1 --steps {steps} --epsilon 3")
            self.assertRegex(output, r"(?s)schedule poisson,.*schedule minsep-allocation,")
            self.assertEqual(figures("epsilon", output), [3, 3])
            self.assertEqual(len(figures("accuracy", output)), 2)
        self.assertGreater(min(figures("accuracy", output)), 35)

    def test_the_split_trains_twice_within_the_budget(self):
        output = self.output("fashion_split --data few --seed 1 --steps 4 --epsilon 1")
        amplified, unamplified = figures("epsilon", output)
        self.assertEqual(amplified, 1)
        self.assertLess(unamplified, 1)
        self.assertEqual(len(figures("accuracy", output)), 2)


class Quickstart(ExampleTest):
    def test_its_flags_reach_the_example(self):
        """A copy of the script finds this build in its place, and has nothing to install."""
        tools = self.folder / "tools"
        tools.mkdir()
        shutil.copy(Path(__file__).parents[2] / "tools/quickstart", tools)
        for name in ("install-packages", "meson"):
            (tools / name).symlink_to(shutil.which("true"))
        (self.folder / "build-quickstart").symlink_to(BUILD)
        line = f"env 'PATH={tools}:{os.environ['PATH']}' tools/quickstart --data few --seed 1"
        output = self.output(f"{line} --steps 2 --epsilon 1 --learning-rate 1")
        self.assertEqual(len(figures("accuracy", output)), 2)


class SavedPlans(ExampleTest):
    def test_every_kind_of_plan_learns(self):
        plans = [
            "poisson",
            "poisson --max-batch 100",
            "poisson --dummies 8 --max-batch 100 --divisor padded-count",
            "poisson --submodels 2 --partition 3925:0,3925:1",
            "allocation --epochs 2",
            "fixed --bands 3",
            "cyclic-poisson --bands 3",
            "cyclic-allocation --bands 3",
            "balls-in-bins --bands 3",
            "nested-allocation --bands 3",
            "minsep-allocation --bands 3",
            "minsep-allocation-wrap --bands 3",
            "minsep-poisson --bands 3",
        ]
        for plan in plans:
            with self.subTest(plan):
                self.save_plan(f"--schedule {plan} --steps 24 --participations 2")
                output = self.output(f"{TRAIN} --plan plan.json --learning-rate 2")
                self.assertIn(f"schedule {plan.split()[0]},", output)
                self.assertIn("epsilon 8.000 at delta 1e-05", output)
                self.assertGreater(figures("accuracy", output)[0], 55)

    def test_a_sigma_set_by_hand_is_accounted_and_rounded_up(self):
        plan = "--schedule poisson --rate 0.05 --steps 10 --records 1200 --sigma 1"
        self.output(f"dpamp describe {plan} --output plan.json")
        epsilon = json.loads(self.output(f"dpamp epsilon {plan} --delta 1e-5 --json"))["epsilon"]
        printed = figures("epsilon", self.output(f"{TRAIN} --plan plan.json"))[0]
        self.assertGreaterEqual(printed, epsilon)
        self.assertLess(printed, epsilon + 0.001)

    def test_only_a_seed_repeats_a_run(self):
        for state, seed in [("a", "--seed 1"), ("b", "--seed 1"), ("c", ""), ("d", "")]:
            self.output(f"fashion_train --data few --steps 2 --state {state} {seed}")
        self.assertEqual(self.saved("a"), self.saved("b"))
        self.assertNotEqual(self.saved("c"), self.saved("d"))


class Refusals(ExampleTest):
    def test_bad_flags(self):
        cases = {
            "--epsilon 1,5": 'such as 2 or 0.5, not "1,5"',
            "--learning-rate nan": "--learning-rate needs a number",
            "--epsilon 0": "epsilon",
            "--max-batch 2.5": "--max-batch needs a whole number",
            "--save-every 0": "--save-every needs a whole number from 1",
            "--epsilom 1": "--epsilom is not a flag",
            "--share 1": "--share is not a flag",
            "--plan": "usage:",
            "--plan absent.json": "absent.json",
            "--plan plan.json --epsilon 1": "--epsilon cannot change a saved plan",
            "--steps 2 --data absent": "absent/train-images-idx3-ubyte.gz",
            "--steps 2 --state absent/state": "could not write absent/state/weights",
        }
        for flags, words in cases.items():
            with self.subTest(flags):
                self.assert_refused(f"{TRAIN} {flags}", words)

    def test_bad_data(self):
        line = f"{TRAIN} --steps 2"
        write_part(self.folder / "few", "train", bytes(2 * PIXELS), bytes([0, 10]))
        self.assert_refused(line, "a label is above 9")
        write_part(self.folder / "few", "train", bytes(2 * PIXELS), bytes(3))
        self.assert_refused(line, "numbers of images and labels differ")
        images = self.folder / "few/train-images-idx3-ubyte.gz"
        whole = images.read_bytes()
        for damaged in (whole[:-100], whole[:100] + b"\1" + whole[101:]):
            images.write_bytes(damaged)
            self.assert_refused(line, "cut short or damaged")
        images.write_bytes(gzip.compress(b"not pictures, but text"))
        self.assert_refused(line, "does not hold")

    def test_a_state_that_does_not_fit_is_left_alone(self):
        self.save_plan(f"{BANDED} --steps 12")
        line = f"{TRAIN} --plan plan.json --state state"
        self.output(line)
        finished = self.saved("state")
        self.assert_refused(f"{TRAIN} --steps 12 --state state", "plan")
        (self.folder / "state/checkpoint").unlink()
        self.assert_refused(line, "state/checkpoint")
        self.assertEqual(self.saved("state"), finished)
        (self.folder / "state/weights").write_bytes(bytes(100))
        self.assert_refused(line, "state/weights is cut short")


unittest.main()
