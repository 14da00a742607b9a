"""A sigma that changes by step: its three spellings, its files, and its accounting."""

import math
import unittest

from harness import CommandTest

PLAN = "--schedule poisson --rate 1 --steps 3"
DESCRIBE = f"describe {PLAN}"

FILES = [
    b"4\n2\n1\n",
    b"\xef\xbb\xbf4\r\n2\r\n1",
    b"4\r2\r1\r",
    b"# from savetxt\n4.0e+00\n2.0e+00\n\n 1.0e+00 \n\n",
    b'"sigma"\n"4"\n"2"\n"1"\n',
    b"sigma;\n4;\n2;\n1;\n",
    b"4,2,1\n",
    b"4;2;1\n",
    b"a\tb\tc\n4\t2\t1\n",
    "#sigmas\n#\n\u03c3\n4\n2\n1".encode(),
    b"[4.0, 2.0, 1.0]",
    b"[\n  4,\n  2,\n  1\n]\n",
]

BAD_FILES = {
    b"4\r\n2,5\r\n1\r\n": 'line 2 of --sigmas-file is "2,5", but the file needs one column',
    b"step,sigma\n0,4\n1,2\n2,1\n": 'line 2 of --sigmas-file is "0,4"',
    b"4\nnan\n1\n": "line 2 of --sigmas-file",
    b"nan\n2\n1\n": 'line 1 of --sigmas-file is "nan"',
    b"N/A\n2\n1\n": 'line 1 of --sigmas-file is "N/A"',
    b"NaN\n4\n2\n1\n": 'line 1 of --sigmas-file is "NaN"',
    b"4\n#N/A\n2\n1\n": 'line 2 of --sigmas-file is "#N/A"',
    b"sigma\n#DIV/0!\n4\n2\n1\n": 'line 2 of --sigmas-file is "#DIV/0!"',
    b"sigma\nlost\n4\n2\n1\n": 'line 2 of --sigmas-file is "lost"',
    b'4\n""\n2\n1\n': 'line 2 of --sigmas-file is ""',
    b"4\t#WERT!\t2\t1": 'cell 2 in line 1 of --sigmas-file is "#WERT!"',
    "4\n#\u041d/\u0414\n2\n1\n".encode(): "line 2 of --sigmas-file",
    b"4\n#N/A Invalid Field\n2\n1\n": 'line 2 of --sigmas-file is "#N/A Invalid Field"',
    b"#n/a\n4\n2\n1\n": 'line 1 of --sigmas-file is "#n/a"',
    b"4;2,5;1": "a comma is ambiguous",
    b"4,2\n1\n": "needs one column",
    b"4\n2\n": "--sigmas-file: sigmas has 2 values, but needs one for each of the 3 steps",
    b"4,,1": "line 1 of --sigmas-file",
    b"": "has no numbers",
    "4\n2\n1\n".encode("utf-16"): "not UTF-8 text",
}

REFUSED = {
    "--sigmas 4,2": "--sigmas: sigmas has 2 values",
    "--sigmas 4,2,0": "sigmas[2] is 0",
    "--sigmas 4,x,1": "item 2 of sigmas",
    "--sigmas 4:1.5,2:1.5": "whole number",
    "--sigmas 4:1B": "more than 1000000 values",
    "--sigmas 4,2,1 --sigma-decay 0.5": "sigmas cannot be combined with sigma_decay",
    "--sigmas-file absent": "could not read absent: No such file",
    "--sigmas-file .": "could not read .: Is a directory",
    "--sigmas-file /dev/zero": "larger than 32 MiB",
    "--sigma-decay 0": "--sigma-decay: ",
}


class Sigmas(CommandTest):
    def test_files_as_they_are_saved(self):
        expected = self.answer(f"{DESCRIBE} --sigmas 4,2,1")
        self.assertEqual((expected["sigma"], expected["last_sigma"]), (4, 1))
        for content in FILES:
            (self.folder / "s").write_bytes(content)
            self.assertEqual(self.answer(f"{DESCRIBE} --sigmas-file s"), expected, content)

    def test_bad_input_is_refused_by_name(self):
        for content, words in BAD_FILES.items():
            (self.folder / "s").write_bytes(content)
            self.assert_refused(f"{DESCRIBE} --sigmas-file s", words)
        for flags, words in REFUSED.items():
            self.assert_refused(f"{DESCRIBE} {flags}", words)

    def test_stretches_repeat_their_sigma(self):
        listed = self.answer(f"{DESCRIBE} --sigmas 4,4,1")
        self.assertEqual(self.answer(f"{DESCRIBE} --sigmas 4:2,1"), listed)

    def test_full_batches_cost_what_one_gaussian_does(self):
        sigma = 1 / math.sqrt(1 / 16 + 1 / 4 + 1)
        line = "epsilon --delta 1e-5 --schedule poisson --rate 1"
        truth = self.answer(f"{line} --steps 1 --sigma {sigma} --accuracy 1e-5")["epsilon"]
        for flags in ["--sigmas 4,2,1", "--sigmas 8,4,2 --sigma 4", "--sigma 4 --sigma-decay 0.5"]:
            ratio = self.answer(f"{line} --steps 3 {flags}")["epsilon"] / truth
            self.assertTrue(1 - 1e-5 <= ratio <= 1.001, f"{flags}: {ratio}")

    def test_calibration_scales_every_step_and_is_saved(self):
        for flags in ["--sigmas 4,2,1", "--sigma-decay 0.5"]:
            found = self.answer(f"calibrate {PLAN} {flags} --epsilon 1 --delta 1e-5 --output p")
            self.assertAlmostEqual(found["sigma"] / found["last_sigma"], 4)
            self.assertNotIn("rmse", found)
            spent = self.answer("epsilon --plan p --delta 1e-5")
            self.assertEqual(spent["last_sigma"], found["last_sigma"])
            self.assertAlmostEqual(spent["epsilon"], 1, delta=3e-3)


if __name__ == "__main__":
    unittest.main()
