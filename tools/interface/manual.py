"""docs/reference/api.md."""

import re

from . import ROOT, headers

PATH = ROOT / "docs" / "reference" / "api.md"
INTRODUCTION = """\
# C interface

Include `<dpamp/dpamp.h>`. [status.h](#statush) has the rules that every call follows, and
[cxx.md](cxx.md) has the C++ layer. `tools/update-interface --manual` writes this page from the
headers.

| Header | Subject |
|---|---|
"""


def prose(comment: str) -> str:
    """Doxygen's references to declarations become links."""
    comment = re.sub(r"::(dpamp_\w+)", r"[`\1`](#\1)", comment)
    comment = re.sub(r"::(DPAMP_\w+)", r"`\1`", comment)
    return re.sub(r"\b(dpamp_\w+)\(\)", r"[`\1`](#\1)", comment)


def listing(code: str) -> str:
    if code.startswith("DPAMP_API"):
        code = code.removeprefix("DPAMP_API ").replace("\n" + " " * len("DPAMP_API "), "\n")
    return "```c\n" + code.replace("/**<", "/*") + "\n```"


def section(header: headers.Header) -> str:
    parts = [f"## {header.name}", prose(header.comment)]
    for entry in header.declarations:
        parts += [f"### {entry.name}", listing(entry.code), prose(entry.comment)]
    return "\n\n".join(parts)


def row(header: headers.Header) -> str:
    subject = " ".join(prose(header.comment).split("\n\n")[0].split())
    return f"| [{header.name}](#{header.name.replace('.', '')}) | {subject} |"


def text() -> str:
    listed = [header for header in headers.read() if header.declarations]
    contents = INTRODUCTION + "\n".join(map(row, listed))
    return "\n\n".join([contents, *map(section, listed)]) + "\n"
