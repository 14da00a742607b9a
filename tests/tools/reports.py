"""The commands report and audit, and certified curves from outside."""

import json
import re
import shlex
import unittest

from harness import POISSON, CommandTest
from pages import NOTE, TITLE, Page

PLAIN = f"{POISSON} --sigma 1 --delta 1e-5"
SAMPLED = "--schedule minsep-allocation --steps 32 --participations 2 --separation 4 --taps 1:0.5"
FEW = "--seed 1 --max-samples 60k"
UPPER_BOUNDS = ["epsilon", "advantage", "mu"]


class Reports(CommandTest):
    def page(self, line):
        answer = self.answer(f"report {line} --html page.html")
        return answer, Page((self.folder / "page.html").read_text())

    def test_the_page_and_the_lines_round_each_bound_outwards(self):
        answer, page = self.page(PLAIN)
        lines = self.lines(f"report {PLAIN}")
        self.assertEqual(answer["epsilon"], self.answer(f"epsilon {PLAIN}")["epsilon"])
        for key in UPPER_BOUNDS:
            for shown in (page.named[key], lines[key]):
                self.assertTrue(answer[key] <= float(shown) <= 1.001 * answer[key], key)
        for shown in (page.named["epsilon_at_least"], lines["epsilon at least"]):
            self.assertTrue(0.999 <= float(shown) / answer["epsilon_at_least"] <= 1)
        self.assertEqual(page.named["hash"], answer["hash"])
        self.assertIn(f"libdpamp {answer['version']}", page.text)

    def test_the_command_on_the_page_repeats_the_report(self):
        self.text("spend --ledger spent.json --create --laplace 9")
        for line in [
            f"{PLAIN} --ledger spent.json --false-positive-rate 1/3 --accuracy 0.01",
            f"{SAMPLED} --sigma 1 --delta 1e-4 {FEW}",
            f"{SAMPLED} --sigma 1 --delta 1e-4 --method pld",
            "--zcdp 0.1 --delta 1e-6",
        ]:
            answer, page = self.page(line)
            for name in {"plan", "ledger"} & page.named.keys():
                (self.folder / f"{name}.json").write_text(page.named[name])
            answer.pop("pilot_estimate", None)
            self.assertEqual(self.answer(page.named["command"].removeprefix("dpamp ")), answer)

    def test_a_certificate_shows_its_samples_and_can_be_saved(self):
        self.text(f"calibrate {SAMPLED} --epsilon 2 --delta 1e-4 --output p.json {FEW}")
        answer, page = self.page(f"--plan p.json --output p.json {FEW}")
        self.assertTrue(answer["epsilon_at_least"] < answer["epsilon"] <= 2)
        self.assertIn(f"{answer['curve_samples']} samples", page.text)
        shown = re.findall(r"failure probability of at most (\S+)\.", page.text)
        self.assertAlmostEqual(float(shown[1]) / answer["curve_failure"], 1, places=2)
        self.assertEqual(self.answer("report --plan p.json")["mu"], answer["mu"])

    def test_a_ledger_composes_a_sampled_plan_by_its_curve(self):
        self.text(f"calibrate {SAMPLED} --epsilon 2 --delta 1e-5 --output p.json {FEW}")
        totals = {}
        for method in ["auto", "pld"]:
            for create in ["--create", "", ""]:
                self.text(f"spend --plan p.json --ledger {method} {create} --method {method} {FEW}")
            totals[method] = self.answer(f"epsilon --ledger {method} --delta 1e-4")["epsilon"]
        # The method pld keeps the brief curve, and three times the plan's point would give 6.
        self.assertTrue(2 < totals["auto"] < totals["pld"] < 0.7 * 6, totals)
        entries = json.loads((self.folder / "auto").read_text())["entries"]
        self.assertEqual([entry["plan"] for entry in entries], 3 * [entries[0]["plan"]])

    def test_the_page_says_who_is_protected(self):
        for flags, words in [
            ("", "Each record, on its own"),
            ("--group-size 3", "at most 3 examples of any one person"),
            ("--neighbours replace", "one record is replaced"),
        ]:
            self.assertIn(words, self.page(f"{PLAIN} {flags}")[1].text)

    def test_a_group_takes_the_general_bound_from_a_certified_curve(self):
        line = f"report {SAMPLED} --sigma 3 --delta 1e-4 {FEW}"
        one, pair = self.answer(line), self.answer(f"{line} --group-size 2")
        unsampled = self.answer(f"{line} --group-size 2 --method pld")
        self.assertTrue(1.9 * one["epsilon"] < pair["epsilon"] < unsampled["epsilon"])
        self.assertTrue(pair["loose"] and pair["epsilon_at_least"] < pair["epsilon"])

    def test_no_guarantee_and_no_attack_are_said_plainly(self):
        answer, page = self.page(f"{PLAIN} --observable-counts")
        self.assertEqual(answer["epsilon"], "inf")
        self.assertIn("No epsilon can be guaranteed", page.text)
        answer, page = self.page("--zcdp 0.1 --delta 1e-6")
        self.assertNotIn("epsilon_at_least", answer.keys() | page.named.keys())

    def test_names_and_notes_stay_text(self):
        _, page = self.page(f"{PLAIN} --title {shlex.quote(TITLE)} --note {shlex.quote(NOTE)}")
        self.assertEqual([page.named[key] for key in ("title", "h1", "note")], [TITLE, TITLE, NOTE])
        self.assertFalse({"script", "img"} & set(page.tags))

    def test_bad_input_is_refused_before_the_work_and_loses_no_file(self):
        self.text(f"describe {POISSON} --output p.json")
        saved = (self.folder / "p.json").read_text()
        for flags, words in [
            ("--html p.json", "holds a plan"),
            ("--title T", "--html"),
            ("--html x.html --note '\x07'", "control character"),
            ("--false-positive-rate 2", "--false-positive-rate"),
            ("--method rdp", "curves come from the PLD"),
        ]:
            self.assert_refused(f"report {PLAIN} {flags}", words)
        self.assertEqual((self.folder / "p.json").read_text(), saved)
        self.assert_refused(f"report {POISSON} --sigma 1", "--delta")

    def test_an_audit_weakens_with_its_confidence(self):
        line = "audit --canaries 1000 --guesses 100 --correct 75 --delta"
        usual, sure = self.answer(f"{line} 1e-4"), self.answer(f"{line} 1e-4 --confidence 99%")
        self.assertAlmostEqual(usual["gaussian_epsilon"], 0.841724, places=5)
        self.assertTrue(0 < sure["epsilon_at_least"] < usual["epsilon_at_least"])
        self.assertNotIn("gaussian_epsilon", self.answer(f"{line} 0"))
        self.assert_refused(line.replace("75", "101") + " 0", "--correct")


if __name__ == "__main__":
    unittest.main()
