"""Each folder of lib/ uses only those before it, and no files call each other in a circle.

ARCHIVE is the uninstalled static library.
"""

import graphlib
import os
import re
import subprocess
import unittest
from pathlib import Path

ROOT = Path(__file__).parents[2]
FOUNDATION = ["base", "numeric", "random", "io", "pld", "schedule", "strategy", "padding", "plan"]
TRAINING = ["batch", "clip", "noise"]
ACCOUNTING = ["ledger", "account", "montecarlo", "query", "audit", "report", "search"]
ORDER = [*FOUNDATION, *TRAINING, *ACCOUNTING, "run", "party", "cuda"]


def allowed_in(folder):
    earlier = set(ORDER[: ORDER.index(folder) + 1])
    return earlier - set(TRAINING) if folder in ACCOUNTING else earlier


def forbidden_includes(folder, text):
    included = re.findall(r'^#include "(\w+)/', text, re.MULTILINE)
    return sorted(set(included) - allowed_in(folder))


def calls_between_objects(listing):
    """From the output of nm, the objects whose symbols each object uses."""
    symbols = re.findall(r"^.*\[(.*)\]: (\w+) (\w)", listing, re.MULTILINE)
    homes = {name: member for member, name, kind in symbols if kind != "U"}
    calls = {}
    for member, name, kind in symbols:
        if kind == "U" and name in homes:
            calls.setdefault(member, set()).add(homes[name])
    return calls


def calls_in_archive():
    command = ["nm", "--extern-only", "--portability", "--print-file-name", os.environ["ARCHIVE"]]
    return calls_between_objects(subprocess.check_output(command, text=True))


def folder_of(member):
    return Path(member).name.split("_")[0]


class Layers(unittest.TestCase):
    def test_every_folder_has_a_place_and_tests(self):
        folders = [path.name for path in (ROOT / "lib").iterdir() if path.is_dir()]
        self.assertCountEqual(folders, ORDER)
        self.assertEqual([name for name in ORDER if not (ROOT / "tests" / name).is_dir()], [])

    def test_folders_include_only_those_before_them(self):
        for folder in ORDER:
            for path in (ROOT / "lib" / folder).rglob("*.[ch]"):
                self.assertEqual(forbidden_includes(folder, path.read_text()), [], path)

    def test_an_include_out_of_order_is_found(self):
        text = '#include "random/key.h"\n#include "noise/noise.h"\n#include "run/run.h"\n'
        self.assertEqual(forbidden_includes("query", text), ["noise", "run"])

    def test_the_command_and_the_examples_use_only_the_public_headers(self):
        """Their own headers aside. The command compiles its own copy of plan/numerals.c."""
        private = "|".join(ORDER).replace("plan", "plan(?!/numerals)")
        for folder in ["tools/command", "docs/examples"]:
            for path in (ROOT / folder).rglob("*.[ch]*"):
                if path.suffix in {".c", ".h", ".cpp"}:
                    found = re.findall(rf'#include "(?:.*/)?(?:{private})/.*', path.read_text())
                    self.assertEqual(found, [], path)

    def test_every_call_that_can_fail_sets_the_floating_point_environment(self):
        code = "".join(path.read_text() for path in (ROOT / "lib").rglob("*.c"))
        openings = re.findall(r"^dpamp_status (dpamp_\w+)\([^{;]*{\s*(\w+)", code, re.MULTILINE)
        self.assertGreater(len(openings), 100)
        self.assertEqual([name for name, word in openings if word != "DPI_STANDARD_ARITHMETIC"], [])

    def test_no_files_call_each_other_in_a_circle(self):
        order = list(graphlib.TopologicalSorter(calls_in_archive()).static_order())
        self.assertGreater(len(order), len(ORDER))

    def test_folders_call_only_those_before_them(self):
        """A public header, or a declaration in the wrong one, hides a call from the includes."""
        for caller, called in calls_in_archive().items():
            self.assertLessEqual(set(map(folder_of, called)), allowed_in(folder_of(caller)), caller)

    def test_a_circle_is_found(self):
        listing = "l[a.o]: f T 0\nl[a.o]: g U\nl[b.o]: g T 0\nl[b.o]: f U\n"
        sorter = graphlib.TopologicalSorter(calls_between_objects(listing))
        self.assertRaises(graphlib.CycleError, sorter.prepare)


if __name__ == "__main__":
    unittest.main()
