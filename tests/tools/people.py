"""People, replacement and events on the command line."""

import json
import unittest

from harness import POISSON, CommandTest

RUN = f"{POISSON} --sigma 2"
COUNTS = "--example-counts 1:600,3:300,40:100"


class People(CommandTest):
    def relation(self, line):
        answer = self.answer(line)
        return answer["unit"], answer.get("group_size"), answer["neighbours"]

    def epsilon(self, flags):
        return self.answer(f"epsilon {flags} --delta 1e-5")["epsilon"]

    def test_a_saved_plan_keeps_its_relation(self):
        for flags, relation in {
            "": ("record", None, "add-or-remove"),
            "--neighbours replace": ("record", None, "replace"),
            "--group-size 3": ("person", 3, "add-or-remove"),
            "--examples-per-slot 3 --neighbours replace": ("person", None, "replace"),
        }.items():
            with self.subTest(flags):
                self.text(f"calibrate {POISSON} {flags} --epsilon 2 --delta 1e-5 --output p.json")
                self.assertEqual(self.relation("describe --plan p.json"), relation)
                self.assertEqual(self.relation("curve --plan p.json --points 3"), relation)
                self.assertAlmostEqual(self.epsilon("--plan p.json"), 1.998, delta=0.002)

    def test_sampling_people_costs_what_records_do(self):
        self.assertEqual(self.epsilon(f"{RUN} --examples-per-slot 9"), self.epsilon(RUN))

    def test_a_ledger_refuses_another_relation_and_loses_nothing(self):
        self.text("spend --ledger l.json --create --unit person")
        self.text(f"spend --ledger l.json {RUN} --examples-per-slot 2")
        self.text("spend --ledger l.json --gaussian 9")
        before = (self.folder / "l.json").read_text()
        for flags in (RUN, f"{RUN} --group-size 2", "--zcdp 1 --neighbours replace"):
            self.assert_refused(f"spend --ledger l.json {flags}", "the ledger is for")
            self.assert_refused(f"epsilon --ledger l.json {flags} --delta 0.1", "the ledger is for")
        self.assertEqual((self.folder / "l.json").read_text(), before)
        answer = self.answer("epsilon --ledger l.json --delta 1e-5")
        self.assertEqual(answer["unit"], "person")
        self.assertIn("as they were stated", answer["note"])

    def test_an_event_costs_the_same_with_and_without_a_file(self):
        events = [
            "--gaussian 3",
            "--laplace 3 --count 4",
            "--laplace 1 --laplace-rate 0.1 --count 50",
            "--discrete-gaussian 6 --sensitivity 2",
            "--zcdp 0.05 --count 2",
            "--guarantee 0.5:1e-7",
            f"{RUN} --best-of 10",
            f"{RUN} --group-size 2 --best-of 10 --best-of-shape poisson",
        ]
        for index, event in enumerate(events):
            with self.subTest(event):
                self.text(f"spend --ledger {index}.json --create {event}")
                self.assertEqual(self.epsilon(f"--ledger {index}.json"), self.epsilon(event))
                self.assertGreater(self.epsilon(event), 0.2)

    def test_an_event_is_composed_with_the_plan(self):
        both = self.epsilon("--schedule fixed --steps 1 --participations 1 --sigma 5 --gaussian 5")
        self.assertAlmostEqual(both, self.epsilon("--gaussian 5 --count 2"), places=6)

    def test_the_comparison_saves_the_better_plan(self):
        line = f"people --schedule poisson --steps 100 --batch-size 20 {COUNTS} --epsilon 1"
        median = self.answer(f"{line} --delta 1e-5")
        self.assertEqual((median["cap"], median["examples_kept"]), (1, 1000))
        self.assertEqual(median["noise_ratio"], 1)
        wide = self.answer(f"{line} --delta 1e-5 --group-size 40 --output p.json")
        self.assertEqual((wide["examples_kept"], wide["people"]), (5500, 1000))
        self.assertEqual(wide["less_noise"], "people")
        self.assertEqual(json.loads((self.folder / "p.json").read_text())["examples_per_slot"], 40)

    def test_the_searches_keep_the_relation(self):
        size = "--records 1000 --steps 20 --epsilon 4 --delta 1e-5 --neighbours replace"
        for line in ("pad --max-batch 50", "optimize --participations 2 --max-bands 1"):
            with self.subTest(line):
                self.text(f"{line} {size} --accuracy 0.02 --output p.json")
                self.assertEqual(self.relation("describe --plan p.json")[2], "replace")
                self.assertAlmostEqual(self.epsilon("--plan p.json"), 3.9, delta=0.1)

    def test_refusals(self):
        for flags, words in {
            f"{RUN} --group-size 0": "--group-size is 0",
            f"{RUN} --group-size 2 --examples-per-slot 2": "only one of them",
            f"{RUN} --group-size 2 --records 255 --max-batch 256": "does not cover a group",
            f"{RUN} --group-size 2 --unit record": "cannot be combined",
            f"{RUN} --unit person": "the ledger is for",
            f"{RUN} --neighbours zero-out": "add-or-remove",
            f"{RUN} --group-size 2 --method rdp": "a group or a replacement",
            f"{RUN} --count 2": "--count needs an event",
            f"{RUN} --best-of 0.5": "--best-of",
            f"{RUN} --best-of 5 --best-of-shape -1": "--best-of-shape",
            f"{RUN} --best-of 5 --steps-done 3": "cannot be combined",
            "--best-of 5": "needs the plan",
            "--zcdp 1 --gaussian 1": "cannot be combined",
            "--gaussian 1 --sensitivity 2": "--discrete-gaussian",
            "--laplace 1 --laplace-rate 2": "--laplace-rate",
            "--guarantee 1": "--guarantee",
        }.items():
            with self.subTest(flags):
                self.assert_refused(f"epsilon {flags} --delta 1e-5", words)
        budget = f"people {POISSON} --epsilon 1 --delta 1e-5"
        self.assert_refused(f"{budget} --example-counts 0:5", "--example-counts")
        self.assert_refused(budget, "--example-counts")


if __name__ == "__main__":
    unittest.main()
