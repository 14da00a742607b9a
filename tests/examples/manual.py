"""Each block of C or C++ in the manual is an excerpt of an example, so that it is compiled."""

import re
import unittest
from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]
EXAMPLES = ROOT / "docs" / "examples"
SOURCES = sorted(path for path in EXAMPLES.rglob("*") if path.suffix in (".c", ".cpp"))


def flush_left(text):
    return "\n" + "\n".join(line.strip() for line in text.strip().splitlines()) + "\n"


def blocks(page):
    return re.findall(r"^ *```(?:c|cpp|c\+\+)\n(.*?)^ *```", page, re.M | re.S | re.I)


def is_excerpt(block):
    return any(flush_left(block) in flush_left(path.read_text()) for path in SOURCES)


class Manual(unittest.TestCase):
    def test_each_block_is_an_excerpt(self):
        pages = [*ROOT.glob("README.md"), *(ROOT / "docs").rglob("*.md")]
        pages.remove(ROOT / "docs" / "api.md")  # written from the headers, and held to them
        found = [(page, block) for page in pages for block in blocks(page.read_text())]
        self.assertTrue(found)
        for page, block in found:
            with self.subTest(page.name):
                self.assertTrue(is_excerpt(block), f"no example holds:\n{block}")

    def test_a_changed_block_is_noticed(self):
        page = "Text.\n\n```c\n" + (EXAMPLES / "shortest.c").read_text() + "```\n"
        self.assertTrue(is_excerpt(blocks(page)[0]))
        self.assertFalse(is_excerpt(blocks(page.replace("dpamp_run_free", "free"))[0]))

    def test_each_example_is_built_and_described(self):
        builds = "".join(path.read_text() for path in EXAMPLES.rglob("meson.build"))
        index = (EXAMPLES / "README.md").read_text()
        for path in SOURCES:
            with self.subTest(path.name):
                self.assertRegex(builds, rf"['/]{path.stem}['.]")
                if path.parent == EXAMPLES:
                    self.assertIn(path.name, index)


unittest.main()
