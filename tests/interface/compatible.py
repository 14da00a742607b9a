"""The library still serves programs built against the baseline, and the check can tell.

It needs gcc and libabigail, so `.ci/run abi` runs it and Meson does not.
"""

import re
import shutil
import tempfile
import unittest
from pathlib import Path

from interface import ROOT, abi


def report_after(*edits):
    """Makes each edit, a file, a pattern and its replacement, in a copy of the project."""
    with tempfile.TemporaryDirectory() as folder:
        source = Path(folder, "source")
        shutil.copytree(ROOT, source, ignore=shutil.ignore_patterns(".*", "build", "build-*"))
        for name, pattern, replacement in edits:
            text, count = re.subn(pattern, replacement, (source / name).read_text(), count=1)
            if count == 0:
                raise LookupError(f"{name} has no {pattern}")
            (source / name).write_text(text)
        return abi.breaks(abi.describe(source, Path(folder, "build")))


class Baseline(unittest.TestCase):
    def test_nothing_is_broken(self):
        report = report_after()
        self.assertFalse(report, report)

    def test_changed_types_are_found(self):
        report = report_after(
            ("include/dpamp/status.h", r"DPAMP_IO_ERROR = 8", "DPAMP_IO_ERROR = 88"),
            ("include/dpamp/key.h", r"uint64_t seed", "uint32_t seed"),
            ("lib/random/key.c", r"(dpamp_key_from_seed\()uint64_t", r"\1uint32_t"),
        )
        self.assertRegex(report, r"DPAMP_IO_ERROR' from value '8' to '88'")
        self.assertRegex(report, r"(?s)dpamp_key_from_seed.*size changed from 64 to 32")

    def test_a_removed_function_is_found(self):
        report = report_after(("lib/dpamp.map", r" *dpamp_key_bytes;\n", ""))
        self.assertRegex(report, r"(?s)1 Removed function.*dpamp_key_bytes")

    def test_additions_and_private_changes_pass(self):
        report = report_after(
            ("include/dpamp/status.h", r"\n} dpamp_status;", ", DPAMP_NEW = 99} dpamp_status;"),
            ("lib/random/key.h", r"(struct dpamp_key {[^}]*)}", r"\1 int more; }"),
            ("lib/random/key.c", r"\Z", "DPAMP_API void dpamp_new(void) {}\n"),
            ("lib/dpamp.map", r"\Z", "DPAMP_99.0 { global: dpamp_new; };\n"),
        )
        self.assertFalse(report, report)


if __name__ == "__main__":
    unittest.main()
