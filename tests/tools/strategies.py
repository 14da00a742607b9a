"""Taps, buffers and bands: their flags, and what is shown of them."""

import json
import math
import unittest

from harness import CommandTest

PLAN = "--schedule minsep-allocation --steps 64 --participations 2"
DESCRIBE = f"describe {PLAN}"
NOISE = ["family", "bands", "separation", "release", "state_bytes", "draws", "noise_bytes"]


class Strategies(CommandTest):
    def test_each_family_shows_its_defaults_and_its_cost(self):
        for flags, expected in {
            "": ["bands", 1, 1, "exact", 0, 1, 0],
            "--bands 4": ["bands", 4, 4, "exact", 24, 1, 24_000],
            "--bands 4 --separation 2 --release exact": ["bands", 4, 2, "exact", 24, 1, 24_000],
            "--taps 1:0.5,4:0.1": ["taps", 0, 1, "exact", 0, 3, 0],
            "--taps 1:0.5 --separation 8 --release float": ["taps", 0, 8, "float", 0, 2, 0],
            "--buffers 0.9:0.2,0.5:0.1": ["buffers", 0, 1, "exact", 16, 1, 16_000],
        }.items():
            answer = self.answer(f"{DESCRIBE} {flags} --dimension 1k")
            self.assertEqual([answer[key] for key in NOISE], expected, flags)

    def test_one_tap_and_one_buffer_have_the_error_of_their_closed_form(self):
        # Both have the column 1, 1/2, 1/4, ..., so the prefix sums weigh z as 1, 1/2, 1/2, ...
        for flags in ["--taps 1:0.5", "--buffers 0.5:0.5"]:
            error = self.answer(f"{DESCRIBE} {flags}")["max_error_per_sigma"]
            self.assertAlmostEqual(error, math.sqrt((1 + 63 / 4) * 4 / 3), places=6)

    def test_the_terms_are_shown_as_the_file_and_the_flag_hold_them(self):
        for family, given, pairs in [
            ("taps", "4:-1/3,1:0.5", [[1, 0.5], [4, -1 / 3]]),
            ("buffers", "0.9:0.1,-0.5:1/3", [[-0.5, 1 / 3], [0.9, 0.1]]),
        ]:
            answer = self.answer(f"{DESCRIBE} --{family} {given} --output p.json")
            self.assertEqual(answer[family], pairs)
            saved = json.loads((self.folder / "p.json").read_text())
            self.assertEqual(saved["strategy"][family], pairs)
            shown = self.lines("describe --plan p.json")[family]
            self.assertEqual(self.answer(f"{DESCRIBE} --{family} {shown} --output p.json"), answer)

    def test_a_new_sigma_keeps_the_rest_of_a_saved_plan(self):
        flags = "--taps 1:0.5 --separation 8 --release float"
        self.text(f"{DESCRIBE} {flags} --output p.json")
        self.assertEqual(
            self.answer("describe --plan p.json --sigma 2"),
            self.answer(f"{DESCRIBE} {flags} --sigma 2"),
        )

    def test_sampled_batches_keep_the_separation_with_any_family(self):
        for flags in ["--taps 1:0.5", "--buffers 0.5:0.5", "--bands 2"]:
            line = f"sample {PLAN} {flags} --separation 20 --records 200 --seed 1"
            steps = {record: [] for record in range(200)}
            for step, batch in enumerate(self.answer(line)["batches"]):
                for record in batch:
                    steps[record].append(step)
            self.assertEqual(min(second - first for first, second in steps.values()), 20)

    def test_lists_as_people_type_them(self):
        for flag, first, second in [
            ("--taps", "1:0.5", "4:-0.1"),
            ("--buffers", "0.9:0.2", "0.5:0.1"),
            ("--coefficients", "2", "1"),
            ("--partition", "5:0", "5:1"),
        ]:
            line = f"{DESCRIBE} {flag}"
            if flag == "--partition":
                line = f"describe --schedule poisson --steps 9 --rate 0.1 --submodels 2 {flag}"
            expected = self.answer(f"{line} {first},{second}")
            for text in [f"{first},{second},", f" {first} ,\n{second}, \r\n".replace(":", " : ")]:
                self.assertEqual(self.answer(f"{line} '{text}'"), expected)

    def test_bad_input_is_refused_with_its_cause(self):
        for flags, words in {
            "--taps 1:0.5, 2:0.1": "belongs to --taps, put the whole value in quotes",
            "--coefficients 2 -1": "belongs to --coefficients",
            "--taps '1:0.5 2:0.1'": "a comma between pairs",
            "--taps '1:0.5;2:0.1'": "a comma between pairs",
            "--taps 1:0,5": "a point in each decimal",
            "--taps 0.5,0.1": "a colon in each pair",
            "--taps ''": "which is empty",
            "--taps 1:0.5,,2:0.1": "item 2 of taps",
            "--taps 1:": "item 1 of taps",
            "--taps 0.5:1": "the lag 0.5",
            "--taps 0:1": "--taps: taps has the lag 0",
            "--taps 1:0.5,1:0.1": "lag 1 twice",
            "--buffers 2:0.1": "--buffers: buffers has the decay 2",
            "--buffers 0.5:x": "item 1 of buffers",
            "--coefficients '2 1'": "item 1 of coefficients",
            "--taps 1:0.5 --buffers 0.5:0.5": "taps cannot be combined with buffers",
            "--taps 1:0.5 --bands 2": "taps cannot be combined with bands",
            "--buffers 0.5:0.5 --decay 1": "buffers cannot be combined with decay",
            "--separation 0": "must be above 0",
            "--separation 65": "--separation: ",
            "--release double": "float or exact",
        }.items():
            with self.subTest(flags):
                self.assert_refused(f"{DESCRIBE} {flags}", words)
        self.assert_refused("describe --plan p.json --taps 1:0.5", "--plan cannot be combined")


if __name__ == "__main__":
    unittest.main()
