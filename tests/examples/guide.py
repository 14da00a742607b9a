"""The guide's commands run as printed, and give the values in the tables that follow them."""

import json
import os
import re
import shlex
import subprocess
import tempfile
import unittest
from pathlib import Path

GUIDE = Path(__file__).resolve().parents[2] / "docs" / "guide"
COMMAND = Path(os.environ["BUILD"]).resolve() / "tools" / "dpamp"
# A search, and the curve of the plan that it finds, take a minute at the default work.
SLOW = re.compile(r"dpamp (optimize|report --plan)")


def commands(page):
    """Each command, with the keys and values that the page shows before its next block."""
    for line, after in re.findall(r"^```sh\n(dpamp .*?)^```(.*?)(?=^```|\Z)", page, re.M | re.S):
        has_values = "| Key | Here |" in after
        rows = re.findall(r"^\| `(\w+)` \| `?([\w.]+)`? \|", after, re.M) if has_values else []
        yield line.replace("\\\n", " "), dict(rows)


def agrees(shown, value):
    """To within one unit of the last digit shown, since a bound is rounded outwards."""
    if isinstance(value, str):
        return shown == value
    decimals = len(shown.partition(".")[2])
    return abs(float(shown) - value) < 10**-decimals


class Guide(unittest.TestCase):
    def follow(self, name):
        """Returns how many values it compared."""
        steps = list(commands((GUIDE / name).read_text()))
        self.assertTrue(steps)
        with tempfile.TemporaryDirectory() as folder:
            for line, shown in steps:
                work = ["--work", "0.01"] if SLOW.match(line) else []
                words = [COMMAND, *shlex.split(line)[1:], *work, "--json"]
                done = subprocess.run(words, cwd=folder, capture_output=True, check=False)
                self.assertEqual(done.returncode, 0, f"{line}: {done.stderr}")
                answer = json.loads(done.stdout)
                for key, text in shown.items():
                    self.assertTrue(agrees(text, answer[key]), f"{key} is {answer[key]}: {line}")
        return sum(len(shown) for _, shown in steps)

    def test_start(self):
        self.follow("start.md")

    def test_plans(self):
        self.assertGreater(self.follow("plans.md"), 0)

    def test_people(self):
        self.assertGreater(self.follow("people.md"), 0)

    def test_reports(self):
        self.assertGreater(self.follow("reports.md"), 0)

    def test_a_wrong_value_is_noticed(self):
        self.assertTrue(agrees("2.383", 2.3829))
        self.assertFalse(agrees("2.383", 2.3815))
        self.assertFalse(agrees("people", "examples"))


unittest.main()
