"""The manual is short, its links resolve, and each block of C or C++ is from an example."""

import functools
import re
import shutil
import tempfile
import unittest
from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]
DOCS = ROOT / "docs"
EXAMPLES = DOCS / "examples"
SOURCES = sorted(path for path in EXAMPLES.rglob("*") if path.suffix in (".c", ".cpp"))
PAGES = [*ROOT.glob("README.md"), *sorted(DOCS.rglob("*.md"))]
# It is generated from the headers, and held to them.
API = DOCS / "reference" / "api.md"
MOST_WORDS = {DOCS / "guide": 14_000, DOCS: 48_000}


def flush_left(text):
    return "\n" + "\n".join(line.strip() for line in text.strip().splitlines()) + "\n"


def blocks(page):
    return re.findall(r"^ *```(?:c|cpp|c\+\+)\n(.*?)^ *```", page, re.M | re.S | re.I)


def is_excerpt(block):
    return any(flush_left(block) in flush_left(path.read_text()) for path in SOURCES)


def outside_blocks(text):
    return re.sub(r"^ *```.*?^ *```", "", text, flags=re.M | re.S)


@functools.cache
def anchors(page):
    """The names that GitHub gives to a page's headings; a repeated one gets a number."""
    names, found = [], set()
    for heading in re.findall(r"^#+ +(.*?) *$", outside_blocks(page.read_text()), re.M):
        name = re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-")
        repeats = names.count(name)
        names.append(name)
        found.add(f"{name}-{repeats}" if repeats else name)
    return found


def relative_links(text):
    prose = re.sub(r"`[^`\n]*`", "", outside_blocks(text))
    return [link for link in re.findall(r"\]\(([^)\s]+)\)", prose) if "://" not in link]


def resolves(page, link):
    path, _, anchor = link.partition("#")
    target = page.parent / path if path else page
    return target.exists() and (not anchor or anchor in anchors(target))


def dead_links(root, pages):
    return [
        f"{page.relative_to(root)}: {link}"
        for page in pages
        for link in relative_links(page.read_text())
        if not resolves(page, link)
    ]


def install(patterns, folder):
    """As dh_installdocs does: each match is copied into the package's folder under its own name."""
    folder.mkdir(parents=True)
    for pattern in patterns:
        for path in ROOT.glob(pattern):
            copy = shutil.copytree if path.is_dir() else shutil.copy
            copy(path, folder / path.name)
    return sorted(folder.rglob("*.md"))


class Manual(unittest.TestCase):
    def assert_none(self, faults):
        if faults:
            self.fail("\n" + "\n".join(faults))

    def package_folder(self):
        scratch = tempfile.TemporaryDirectory()
        self.addCleanup(scratch.cleanup)
        return Path(scratch.name) / "usr/share/doc/libdpamp-dev"

    def test_each_block_is_an_excerpt(self):
        pages = [page for page in PAGES if page != API]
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
        self.assert_none(dead_links(ROOT, PAGES))

    def test_each_link_resolves_as_debian_installs_it(self):
        patterns = (ROOT / "debian" / "libdpamp-dev.docs").read_text().split()
        folder = self.package_folder()
        pages = install(patterns, folder)
        self.assertEqual(len(pages), len(list(DOCS.rglob("*.md"))))
        self.assert_none(dead_links(folder, pages))
        # A compressed page would have another name.
        self.assertRegex((ROOT / "debian" / "rules").read_text(), r"dh_compress .*--exclude=\.md")

    def test_a_file_that_is_not_installed_is_noticed(self):
        folder = self.package_folder()
        pages = install(["docs/guide"], folder)
        self.assertIn("guide/people.md: ../examples/people.c", dead_links(folder, pages))

    def test_the_index_lists_each_page(self):
        listed = {DOCS / link for link in relative_links((DOCS / "README.md").read_text())}
        self.assert_none([str(page) for page in DOCS.glob("*/*.md") if page not in listed])

    def test_the_manual_is_short(self):
        """Words are counted as by wc -w, so code and the bars of tables count too."""
        for folder, most in MOST_WORDS.items():
            pages = [page for page in sorted(folder.rglob("*.md")) if page != API]
            words = {str(page.relative_to(DOCS)): len(page.read_text().split()) for page in pages}
            with self.subTest(folder.name):
                self.assertTrue(words)
                self.assertLessEqual(sum(words.values()), most, words)

    def test_a_broken_link_is_noticed(self):
        page = EXAMPLES / "README.md"
        good = ["shortest.c", "#examples", "../reference/glossary.md#glossary"]
        bad = ["missing.c", "#missing", "../reference/glossary.md#missing"]
        text = " and ".join(f"[`this`]({link})" for link in good + bad)
        self.assertEqual([link for link in relative_links(text) if not resolves(page, link)], bad)


if __name__ == "__main__":
    unittest.main()
