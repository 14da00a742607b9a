"""Reads the public C headers, in which each declaration follows its Doxygen comment."""

import re
from dataclasses import dataclass
from pathlib import Path

from . import ROOT, Refusal

FOLDER = ROOT / "include" / "dpamp"

DOCUMENTED = re.compile(
    r"^/\*\*(?P<comment>.*?)\*/\n"
    r"(?P<code>#define [^\n]*|typedef enum[^}]*}[^;]*;|[^#\s][^;]*;|)",
    re.DOTALL | re.MULTILINE,
)
UNDOCUMENTED = re.compile(r"^(?:DPAMP_API|typedef|#define (?!DPAMP_API)\w+ ).*", re.MULTILINE)
NAME = re.compile(r"(?:dpamp|DPAMP)_\w+")


@dataclass
class Declaration:
    code: str
    comment: str

    @property
    def name(self) -> str:
        before_parameters = re.search(r"(\w+)\)?\(", self.code) if self.is_callable() else None
        return str(before_parameters[1] if before_parameters else NAME.findall(self.code)[0])

    def is_callable(self) -> bool:
        return self.code.endswith(");")

    def is_function(self) -> bool:
        return self.is_callable() and not self.code.startswith("typedef")


@dataclass
class Header:
    name: str
    comment: str
    declarations: list[Declaration]

    def functions(self) -> list[Declaration]:
        return [entry for entry in self.declarations if entry.is_function()]


def plain(comment: str) -> str:
    return re.sub(r"^ \* ?", "", comment, flags=re.MULTILINE).replace("@file", "").strip()


def parse(path: Path) -> Header:
    text = path.read_text()
    if stray := UNDOCUMENTED.search(DOCUMENTED.sub("", text)):
        raise Refusal(f"{path.name}: no comment before: {stray[0]}")
    about, *entries = (
        Declaration(match["code"], plain(match["comment"])) for match in DOCUMENTED.finditer(text)
    )
    return Header(path.name, about.comment, entries)


def read() -> list[Header]:
    return [parse(path) for path in sorted(FOLDER.glob("*.h"))]


def function_names() -> set[str]:
    return {entry.name for header in read() for entry in header.functions()}


def constants() -> set[str]:
    """The lines that define macros, which leave no trace in the library, but for the version's."""
    lasting = (header for header in read() if header.name != "version.h")
    lines = (entry.code for header in lasting for entry in header.declarations)
    return {line for line in lines if line.startswith("#define")}
