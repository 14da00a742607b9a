"""Every guarantee names its neighbours and carries the library's notes, in text and in JSON."""

import unittest

from harness import POISSON, CommandTest

FIXED = "--schedule fixed --steps 8 --participations 2"
CUT = "--schedule cyclic-poisson --steps 8 --participations 2 --bands 2 --records 40 --max-batch 19"
SAMPLED = "--schedule minsep-allocation --steps 12 --participations 2 --bands 3 --seed 1"
WARNING = "delta exceeds 1/records"


def questions(plan, delta):
    return [
        f"epsilon {plan} --sigma 1 --delta {delta}",
        f"calibrate {plan} --epsilon 2 --delta {delta} --output p.json",
        "describe --plan p.json",
        f"steps {plan} --sigma 1 --epsilon 2 --delta {delta}",
    ]


class Conditions(CommandTest):
    def conditions(self, line):
        answer, shown = self.answer(line), self.lines(line)
        for key in ["neighbours", "note"]:
            self.assertEqual(answer.get(key), shown.get(key), line)
        return answer["neighbours"], answer.get("note", "")

    def test_a_delta_above_one_over_the_records_draws_a_warning(self):
        for records, is_warned in [(1000, False), (1001, True)]:
            budget = f"--records {records} --epsilon 2 --delta 1e-3"
            for line in [
                *questions(f"{POISSON} --records {records}", 1e-3),
                *questions(f"{SAMPLED} --records {records} --method monte-carlo", 1e-3)[1::2],
                f"optimize --steps 8 --participations 2 --max-bands 2 --seed 1 {budget}",
                f"pad --max-batch 900 --steps 2 --accuracy 0.1 {budget}",
            ]:
                with self.subTest(line):
                    self.assertEqual(WARNING in self.conditions(line)[1], is_warned)

    def test_a_delta_that_is_found_draws_it_too(self):
        for epsilon, is_warned in [(0.01, True), (2, False)]:
            line = f"delta {POISSON} --records 60k --sigma 1 --epsilon {epsilon}"
            self.assertEqual(WARNING in self.conditions(line)[1], is_warned)

    def test_the_neighbours_follow_the_schedule(self):
        for plan, expected in [(FIXED, "add-or-remove"), (CUT, "zero-out")]:
            for line in [*questions(plan, 1e-5), f"delta {plan} --sigma 1 --epsilon 1"]:
                neighbours, note = self.conditions(line)
                self.assertEqual((neighbours, "ids" in note), (expected, plan == CUT), line)

    def test_a_ledger_passes_its_neighbours_on(self):
        self.text(f"spend --ledger l.json --create {CUT} --sigma 9")
        line = f"steps --ledger l.json {POISSON} --sigma 1 --epsilon 2 --delta 1e-5"
        self.assertEqual(self.conditions(line)[0], "zero-out")

    def test_dropout_says_that_it_needs_secret_masks(self):
        for line in questions(f"{POISSON} --dropout 0.5 --accuracy 0.1", 1e-5):
            self.assertIn("secret masks", self.conditions(line)[1])

    def test_a_curve_keeps_them_out_of_its_csv(self):
        for flags in ["", "--trade-off"]:
            line = f"curve {CUT} --sigma 2 --points 3 {flags}"
            answer = self.answer(line)
            self.assertEqual(answer["neighbours"], "zero-out")
            output, errors = self.run_expecting(0, line)
            self.assertEqual(len(output.splitlines()), 4)
            self.assertEqual(
                errors, f"dpamp: neighbours: zero-out\ndpamp: note: {answer['note']}\n"
            )

    def test_a_curve_says_what_it_is_worth(self):
        self.text(f"calibrate {SAMPLED} --epsilon 2 --delta 1e-3 --output p.json")
        for plan, kind, is_loose in [
            (f"{FIXED} --sigma 2", "bound", False),
            (f"{SAMPLED} --sigma 2 --method pld", "bound", True),
            (f"{SAMPLED} --sigma 2 --max-samples 200k --max-epsilon 1", "certificate", False),
            (f"{SAMPLED} --sigma 2 --max-samples 200k", "certificate", True),
            (f"{SAMPLED} --sigma 2 --max-samples 100", "certificate", True),
            ("--plan p.json --method pld", "certificate", True),
        ]:
            last = "" if "--max-epsilon" in plan else "--max-epsilon 4"
            line = f"curve {plan} --points 3 {last}"
            answer = self.answer(line)
            self.assertEqual((answer["kind"], answer["loose"]), (kind, is_loose), line)
            errors = self.run_expecting(0, line)[1]
            self.assertEqual("kind: certificate" in errors, kind == "certificate")

    def test_the_last_point_of_a_certified_trade_off_does_not_make_it_loose(self):
        answer = self.answer(f"curve {SAMPLED} --sigma 2 --max-samples 200k --trade-off --points 4")
        self.assertEqual((answer["kind"], answer["loose"]), ("certificate", False))

    def test_a_curve_has_no_one_delta_to_warn_of(self):
        for flags in ["--max-epsilon 0.01", "--trade-off"]:
            answer = self.answer(f"curve {POISSON} --records 60k --sigma 1 --points 3 {flags}")
            self.assertNotIn(WARNING, answer.get("note", ""))

    def test_each_direction_says_whether_it_is_loose(self):
        for question in ["epsilon --delta 1e-5", "delta --epsilon 1"]:
            for plan, is_loose in [(FIXED, False), (f"{SAMPLED} --method pld", True)]:
                answer = self.answer(f"{question} {plan} --sigma 2")
                self.assertEqual((answer["loose_remove"], answer["loose_add"]), (is_loose,) * 2)

    def test_a_ranking_marks_what_is_only_for_zeroing(self):
        line = "optimize --steps 8 --participations 2 --bands 2 --epsilon 2 --delta 1e-3 --schedule"
        cut = self.text(f"{line} cyclic-poisson --records 40 --max-batch 19")
        self.assertIn("zero-out", cut.partition("Candidates")[2])
        self.assertNotIn("zero-out", self.text(f"{line} cyclic-poisson"))

    def test_a_leak_names_its_neighbours(self):
        line = "check-divisor --rule floor --records 199 --rate 0.05 --dimension 9 --steps 1"
        self.assertEqual(self.conditions(f"{line} --delta 1e-5")[0], "add-or-remove")


if __name__ == "__main__":
    unittest.main()
