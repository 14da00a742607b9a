"""Flags and numbers: what is accepted, and how the rest is refused."""

import re
import subprocess
import unittest

from harness import DPAMP, POISSON, ROOT, CommandTest

DESCRIBE = f"describe {POISSON}"
EPSILON = f"epsilon {POISSON} --sigma 1 --delta 1e-5"
FIXED = "describe --schedule fixed --steps 12 --participations 2"
BUDGET = "--epsilon 1 --delta 1e-5"

REFUSED = {
    "": "a command is needed",
    "epsilom": '"epsilom" is not a command',
    f"{EPSILON} --sigm 2": '"--sigm" is not a flag',
    f"{EPSILON} extra": '"extra" is not a flag',
    f"{EPSILON} --sigma 2": "--sigma is given twice",
    f"{EPSILON} --seed": "--seed needs a value",
    f"{EPSILON} --seed --json": "--seed needs a value",
    f"{EPSILON} --json=no": "--json takes no value",
    f"{EPSILON} --epsilon 1": "--epsilon does not apply",
    f"{EPSILON} --participations 1": "rate cannot be combined with participations",
    f"{EPSILON} --plan p.json": "--plan cannot be combined with --schedule",
    f"{EPSILON} --method fft": "--method",
    f"{EPSILON} --threads 0": "--threads",
    f"{EPSILON} --work 0": "--work: ",
    f"{EPSILON} --time-limit -1": "must be a time such as",
    f"{EPSILON} --time-limit 1:30": "must be a time such as",
    f"{EPSILON} --time-limit 2days": "must be a time such as",
    f"{EPSILON} --time-limit min": "--time-limit is",
    f"{EPSILON} --accuracy 2": "--accuracy",
    f"{EPSILON} --steps-done 101": "--steps-done",
    f"{EPSILON} --ledger absent.json": "absent.json",
    f"epsilon {POISSON} --sigma 1": "--delta is needed",
    f"epsilon {POISSON} --sigma 1 --delta 1": "--delta",
    f"epsilon {POISSON} --delta 1e-5": "--sigma is needed",
    f"calibrate {POISSON} {BUDGET} --sigma 1": "--sigma does not apply",
    f"delta {POISSON} --sigma 1 --epsilon 1 --samples 9 --method pld": "--samples cannot",
    f"curve {POISSON} --sigma 1 --points 1": "--points",
    f"curve {POISSON} --sigma 1 --method rdp": "--method",
    f"sample {POISSON}": "--records is needed",
    f"sample {POISSON} --records 9 --dummies 4 --honest-parties 2": "share of the dummies",
    f"pad --steps 10 --records 100 {BUDGET}": "--max-batch: max_batch is needed",
    f"optimize --steps 8 --participations 2 {BUDGET} --bands 2 --max-bands 2": "--bands cannot",
    "check-divisor --rule round": "floor or expected",
    "describe --rate 0.1 --steps 10": "--schedule is needed",
    "describe --schedule poisson --steps 10": "rate, participations or batch_size",
    "describe --plan absent.json": "absent.json: No such file",
    "describe --schedule '\033[2J' --steps 1 --rate 1": "?[2J",
    f"{DESCRIBE} --bands 2": "--bands: ",
    f"{DESCRIBE} --epochs 2": "--epochs: ",
    f"{DESCRIBE} --max-batch 5": "--max-batch: ",
    f"{DESCRIBE} --max-batch 0": "--max-batch",
    f"{DESCRIBE} --dummy-shape 4": "dummy_shape needs dummies",
    f"{DESCRIBE} --dummies 4 --dummy-law poisson --dummy-shape 4": "the poisson law has none",
    f"{DESCRIBE} --dummies -4": "--dummies: ",
    f"{DESCRIBE} --divisor batch-size": "variance",
    f"{DESCRIBE} --divisor padded-count": "add dummies",
    f"{DESCRIBE} --dropout 1": "--dropout",
    f"{DESCRIBE} --dropout 0.5 --submodels 2": "cannot be combined with dropout",
    f"{DESCRIBE} --submodels 2 --partition 5:0,5": "a colon in each pair",
    f"{FIXED} --decay 0.1": "decay needs bands",
    f"{FIXED} --bands 2 --decay 0.1 --coefficients 2,1": "cannot be combined with decay",
    f"{FIXED} --bands 3 --coefficients 2,1": "coefficients has 2",
    f"{FIXED} --coefficients 2,,1": "--coefficients",
    f"{FIXED} --coefficients 2,-1": "--coefficients: ",
}


class Arguments(CommandTest):
    def test_bad_input_is_refused_by_name(self):
        for line, words in REFUSED.items():
            with self.subTest(line):
                self.assert_refused(line, words)

    def test_numbers_as_people_type_them(self):
        for text in ["0.25", ".25", "+2.5E-1", "1/4", "'1 / 4'", "1e3/4_000", "25%", "' 0.25\r'"]:
            self.assertEqual(self.answer(f"{DESCRIBE} --sigma {text}")["sigma"], 0.25)
        for text in ["60000", "6e4", "60000.0", "60_000", "060000", "120000/2"]:
            self.assertEqual(self.answer(f"{DESCRIBE} --records={text}")["records"], 60000)

    def test_what_is_not_plainly_a_number_is_refused(self):
        for text in ["nan", "inf", "0x10", "''", "1e", "1/", "1/0", "1/2/3", "1e-999", "'1 2'"]:
            self.assert_refused(f"{DESCRIBE} --sigma {text}", "--sigma: sigma is")
        for text in ["-3", "2.5", "1e30", "99999999999999999999", "_1"]:
            self.assert_refused(f"{DESCRIBE} --records {text}", "--records: records is")
        self.assert_refused(f"{DESCRIBE} --records 60,000", "comma is ambiguous")
        self.assert_refused(f"{DESCRIBE} --records 60.000", "three digits is ambiguous")
        self.assert_refused(f"{DESCRIBE} --sigma 256/60.000", "three digits is ambiguous")

    def test_counts_take_letters_and_other_numbers_only_in_a_fraction(self):
        for text, count in {"60k": 6e4, "1.1K": 1100, "'125 M'": 125e6, "6.738b": 6738e6}.items():
            self.assertEqual(self.answer(f"{DESCRIBE} --records {text}")["records"], count)
        self.assertEqual(self.answer(f"{DESCRIBE} --records 0.5T")["records"], 5e11)
        self.assertEqual(self.answer(f"{DESCRIBE} --dummies 1k")["dummies"], 1000)
        self.assertEqual(self.answer(f"{DESCRIBE} --sigma 1k/4k")["sigma"], 0.25)
        self.assert_refused(f"{DESCRIBE} --sigma 500m", "--sigma: sigma is")
        for text in ["k", "1kk", "1e3k", "1k5", "1.0005k", "2GB"]:
            self.assert_refused(f"{DESCRIBE} --records {text}", "--records: records is")

    def test_a_number_of_things_is_never_a_percentage(self):
        self.assert_refused("describe --schedule poisson --rate 1 --steps 100%", "percentage")
        self.assert_refused("describe --schedule fixed --steps 9 --participations 100%", "percent")
        for flag in ["--records", "--dummies", "--divisor", "--memory-limit"]:
            self.assert_refused(f"{DESCRIBE} {flag} 100%", "percentage")

    def test_bytes_take_their_units(self):
        for text, size in {"2kB": 2000, "'1.5 KiB'": 1536, "900B": 900, "0.001mb": 1000}.items():
            self.assert_refused(f"{EPSILON} --memory-limit {text}", f"memory_limit is {size},")
        self.assertEqual(self.answer(f"{EPSILON} --memory-limit 16GiB"), self.answer(EPSILON))
        self.assert_refused(f"{EPSILON} --memory-limit 16G", "its unit must be")
        for text in ["-1GB", "GB", "1e9TB", "5%GB", "1,5GB"]:
            self.assert_refused(f"{EPSILON} --memory-limit {text}", "--memory-limit is")

    def test_the_noise_multiplier_is_sigma(self):
        self.assertEqual(self.answer(f"{DESCRIBE} --noise-multiplier=1.5")["sigma"], 1.5)
        self.assert_refused(f"{EPSILON} --noise-multiplier 2", "given twice")

    def test_common_flags_are_accepted_where_they_have_no_effect(self):
        common = "--threads 1 --seed 18446744073709551615 --accuracy 1% --method pld"
        self.assertEqual(self.answer(f"{DESCRIBE} {common}"), self.answer(DESCRIBE))

    def test_dropout_is_the_probability_of_dropping(self):
        self.assertEqual(self.answer(f"{DESCRIBE} --dropout 0.95")["keep_probability"], 1 / 20)
        split = self.answer(f"{DESCRIBE} --dropout 0.25 --partition 5:1,5:0,5:2")
        self.assertEqual((split["keep_probability"], split["dropout_units"]), (0.75, 3))

    def test_every_command_has_help_and_every_flag_is_in_the_manual(self):
        pages = ROOT / "docs" / "reference"
        manual = (pages / "command.md").read_text()
        manual += (pages / "settings.md").read_text().replace("_", "-").replace("| `", "| `--")
        commands = re.findall(r"^  ([a-z-]+)  +[A-Z]", self.text("--help"), re.MULTILINE)
        self.assertEqual(len(commands), 14)
        for command in commands:
            text = self.text(f"{command} --help")
            self.assertTrue(text.startswith(f"Usage: dpamp {command} "))
            self.assertLess(max(map(len, text.splitlines())), 80)
            for name in [command, *re.findall(r"^  (--[a-z-]+)", text, re.MULTILINE)]:
                self.assertTrue(re.search(f"`{name}[` ]", manual), name)
        self.assertRegex(self.text("--version"), r"^dpamp \d+\.\d+\.\d+\n$")

    def test_help_parts_each_flag_from_its_meaning(self):
        self.assertRegex(self.text("report --help"), r"--false-positive-rate RATE\s+Bound")

    def complete(self, line):
        script = ROOT / "tools" / "completion" / "dpamp"
        words = [DPAMP, *line.split(" ")]
        call = 'COMP_WORDS=("$@"); COMP_CWORD=$(($# - 1)); _dpamp "$1" "${!#}"'
        shell = ["bash", "-c", f'. "$0"; {call}; echo "${{COMPREPLY[@]}}"', script, *words]
        return subprocess.check_output(shell, text=True).split()

    def test_bash_completes_commands_flags_and_words(self):
        for line, expected in {
            "de": ["delta", "describe"],
            "describe --clip-v": ["--clip-vote-share"],
            "audit --clip": [],
            "describe --dummies 4 --dumm": ["--dummy-law", "--dummy-shape"],
            "describe --schedule cy": ["cyclic-poisson", "cyclic-allocation"],
            "describe --release ": ["exact", "float"],
            "describe --plan ": [],
        }.items():
            self.assertEqual(self.complete(line), expected, line)


if __name__ == "__main__":
    unittest.main()
