"""The manual's links resolve, and each of its blocks of C or C++ is an excerpt of an example."""

import re
import unittest
from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]
EXAMPLES = ROOT / "docs" / "examples"
SOURCES = sorted(path for path in EXAMPLES.rglob("*") if path.suffix in (".c", ".cpp"))
PAGES = [*ROOT.glob("README.md"), *sorted((ROOT / "docs").rglob("*.md"))]


def flush_left(text):
    return "\n" + "\n".join(line.strip() for line in text.strip().splitlines()) + "\n"


def blocks(page):
    return re.findall(r"^ *```(?:c|cpp|c\+\+)\n(.*?)^ *```", page, re.M | re.S | re.I)


def is_excerpt(block):
    return any(flush_left(block) in flush_left(path.read_text()) for path in SOURCES)


def outside_blocks(text):
    return re.sub(r"^ *```.*?^ *```", "", text, flags=re.M | re.S)


def anchors(page):
    """The names that GitHub gives to a page's headings; a repeated one gets a number."""
    names = []
    for heading in re.findall(r"^#+ +(.*?) *$", outside_blocks(page.read_text()), re.M):
        name = re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-")
        repeats = names.count(name)
        names.append(name)
        yield f"{name}-{repeats}" if repeats else name


def relative_links(text):
    prose = re.sub(r"`[^`\n]*`", "", outside_blocks(text))
    return [link for link in re.findall(r"\]\(([^)\s]+)\)", prose) if "://" not in link]


def resolves(page, link):
    path, _, anchor = link.partition("#")
    target = page.parent / path if path else page
    return target.exists() and (not anchor or anchor in anchors(target))


class Manual(unittest.TestCase):
    def test_each_block_is_an_excerpt(self):
        # api.md is written from the headers, and held to them.
        pages = [page for page in PAGES if page.name != "api.md"]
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

    def test_each_link_resolves(self):
        links = [(page, link) for page in PAGES for link in relative_links(page.read_text())]
        self.assertTrue(links)
        broken = [f"{page.name}: {link}" for page, link in links if not resolves(page, link)]
        self.assertFalse(broken, "\n".join(broken))

    def test_a_broken_link_is_noticed(self):
        page = EXAMPLES / "README.md"
        good = ["shortest.c", "#examples", "../reference/glossary.md#glossary"]
        bad = ["missing.c", "#missing", "../reference/glossary.md#missing"]
        text = " and ".join(f"[`this`]({link})" for link in good + bad)
        self.assertEqual([link for link in relative_links(text) if not resolves(page, link)], bad)


unittest.main()
