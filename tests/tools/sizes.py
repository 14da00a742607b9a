"""Planning from records, a batch size and epochs, and what the answers say of a run's size."""

import json
import re
import unittest

from harness import POISSON, CommandTest

RUN = "--records 60k --batch-size 256 --epochs 2.5"
SAME_RUN = "--records 60000 --rate 256/60000 --steps 586"
DESCRIBE = "describe --schedule poisson"
SIZE_KEYS = ["epochs", "passes", "expected_batch", "largest_batch", "noise_bytes"]

REFUSED = {
    "--batch-size 8 --epochs 1": "batch_size needs records",
    "--records 80 --batch-size 8": "steps is needed, or else",
    "--records 80 --epochs 1": "steps is needed, or else",
    "--rate 0.1 --epochs 1": "steps is needed, or else",
    f"{RUN} --rate 0.1": "rate cannot be combined with batch_size",
    f"{RUN} --participations 1": "participations cannot be combined",
    f"{RUN} --steps 10": "for a fraction, give records and batch_size, and no steps",
    "--records 80 --batch-size 81 --epochs 1": "--batch-size: batch_size is 81, but must be from",
    "--records 80 --batch-size 81 --steps 1": "from 1 to the 80 records",
    "--records 80 --batch-size 0.1 --epochs 1": "--batch-size: ",
    "--records 80 --batch-size 10% --epochs 1": "not a percentage",
    "--records 8k --batch-size 1,024 --epochs 1": "comma is ambiguous",
    "--records 8k --batch-size 1.024 --epochs 1": "three digits is ambiguous",
    "--records 80 --batch-size 8 --epochs 2,5": "comma is ambiguous",
    "--records 80 --batch-size 8 --epochs 0": "--epochs: epochs is 0",
    "--records 80 --batch-size 8 --epochs -1": "--epochs: epochs is -1",
    "--records 1B --batch-size 1 --epochs 2": "takes 2000000000 steps",
    "--records 0 --batch-size 8 --epochs 1": "--records: ",
    "--records 80 --batch-size 8 --steps 5 --epochs 2": "a batch size and epochs but no steps",
    "--records 80 --batch_size=8 --epochs 1": '"--batch_size" is not a flag; write --batch-size',
    f"{RUN} --dimension 11T": "--dimension: ",
}


class Sizes(CommandTest):
    def test_every_command_takes_the_run_either_way(self):
        for line in [
            "epsilon --schedule poisson --sigma 1 --delta 1e-5",
            "delta --schedule poisson --sigma 1 --epsilon 1",
            "calibrate --schedule poisson --epsilon 1 --delta 1e-5",
            "steps --schedule poisson --sigma 1 --epsilon 0.5 --delta 1e-5",
            "curve --schedule poisson --sigma 1 --points 2 --accuracy 0.1",
            "sample --schedule poisson --seed 1",
            "check-divisor --rule floor --dimension 1M --delta 1e-5",
            DESCRIBE,
        ]:
            by_epochs, by_steps = self.answer(f"{line} {RUN}"), self.answer(f"{line} {SAME_RUN}")
            self.assertEqual(by_epochs | {"epochs": 0}, by_steps | {"epochs": 0}, line)
        for name, run in [("a", RUN), ("b", SAME_RUN)]:
            self.text(f"spend --ledger {name} --create --schedule poisson --sigma 1 {run}")
        first, second = (json.loads((self.folder / name).read_text()) for name in "ab")
        self.assertEqual(first["entries"][0]["plan"], second["entries"][0]["plan"])

    def test_the_answers_give_the_size(self):
        plan = f"--schedule cyclic-poisson --bands 3 {RUN} --dimension 7B"
        described = self.answer(f"describe {plan}")
        self.assertAlmostEqual(described["epochs"], 586 * 256 / 60000)
        self.assertAlmostEqual(described["expected_batch"], 256)
        self.assertEqual((described["steps"], described["noise_bytes"]), (586, 112e9))
        self.assertEqual(self.lines(f"describe {plan}")["noise bytes"], "112000000000 (104.3 GiB)")
        for line in [
            "epsilon --sigma 1 --delta 1e-5",
            "delta --sigma 1 --epsilon 1",
            "calibrate --epsilon 1 --delta 1e-5",
        ]:
            answer = self.answer(f"{line} {plan}")
            for key in [*SIZE_KEYS, "steps", "state_bytes"]:
                self.assertEqual(answer[key], described[key], f"{line}: {key}")

    def test_the_searches_take_epochs(self):
        budget = "--records 100 --batch-size 30 --epochs 2 --epsilon 2 --delta 1e-3 --accuracy 0.1"
        best = self.answer(f"optimize --schedule allocation --dimension 9 {budget}")
        self.assertEqual((best["steps"], best["epochs"], best["noise_bytes"]), (7, 2, 0))
        padded = self.answer(f"pad {budget}")
        self.assertEqual((padded["steps"], padded["largest_batch"]), (7, 30))
        self.assert_refused(f"pad {budget} --max-batch 40", "batch_size cannot be combined")

    def test_beside_steps_the_epochs_repeat_the_schedule(self):
        line = "describe --schedule allocation --records 800 --batch-size 8 --steps 200 --epochs 3"
        answer = self.answer(line)
        self.assertEqual((answer["steps"], answer["epochs"], answer["passes"]), (600, 3, 6))

    def test_no_sampled_batch_passes_the_largest(self):
        for plan in ["poisson", "minsep-allocation --bands 8", "fixed --dummies 20"]:
            plan = f"--schedule {plan} --records 2k --batch-size 100 --epochs 2"
            largest = self.answer(f"describe {plan}")["largest_batch"]
            seen = max(map(len, self.answer(f"sample {plan} --seed 1")["batches"]))
            self.assertTrue(seen <= largest < 2 * seen, f"{plan}: {seen}, {largest}")

    def test_steps_from_epochs_are_rounded_up_to_what_the_schedule_takes(self):
        size = "--records 60k --batch-size 257 --epochs"
        for schedule, steps in {
            "allocation": 934,
            "fixed": 936,
            "balls-in-bins": 936,
            "cyclic-allocation --bands 7": 934,
            "nested-allocation --separation 7": 938,
        }.items():
            answer = self.answer(f"describe --schedule {schedule} {size} 4")
            self.assertEqual((answer["steps"], answer["passes"]), (steps, 4), schedule)
        self.assert_refused(f"describe --schedule fixed {size} 2.4", "whole number, such as 2;")

    def test_the_nearest_run_that_is_named_works(self):
        for schedule in ["fixed", "balls-in-bins", "nested-allocation --separation 7"]:
            start = f"describe --schedule {schedule} --records 60k"
            for size in ["--steps 584", "--steps 47", "--steps 1000"]:
                errors = self.run_expecting(2, f"{start} --batch-size 257 {size}")[1]
                found = re.search(r"nearest\D+(\d+)\D+participations (\d+)", errors)
                answer = self.answer(f"{start} --steps {found[1]} --participations {found[2]}")
                # One step in 47 from rounding them up, and 3.5 in 235 from the separation.
                self.assertAlmostEqual(answer["expected_batch"] / 257, 1, delta=0.037)

    def test_bad_sizes_are_refused_by_name(self):
        for flags, words in REFUSED.items():
            with self.subTest(flags):
                self.assert_refused(f"{DESCRIBE} {flags}", words)

    def test_a_saved_plan_can_be_run_or_says_what_it_lacks(self):
        records = "the number of records or a divisor"
        for flags, lacks in {
            "--sigma 1 --records 9": None,
            "--sigma 1 --divisor 9": None,
            "--sigma 1 --dummies 9 --divisor padded-count": None,
            "--sigma 1": records,
            "": f"a sigma, and {records}",
            "--sigma 1 --records 9 --submodels 2": "a partition of the parameters",
        }.items():
            line = f"describe {POISSON} {flags} --output p.json"
            expected = lacks and f"the plan cannot be run, since it lacks {lacks}"
            self.assertEqual(self.answer(line).get("warning"), expected)
            self.assertEqual(self.lines(line).get("warning"), expected)


if __name__ == "__main__":
    unittest.main()
