"""The baseline of the binary interface, by libabigail."""

import os
import subprocess
from collections.abc import Iterator
from pathlib import Path

from . import ROOT

BASELINE = ROOT / "tests" / "interface" / "libdpamp.abi"
CONSTANTS = ROOT / "tests" / "interface" / "constants.txt"


def run(*command: str | Path, folder: Path | None = None) -> str:
    # libabigail sees no types without debug information, so the caller's flags must not strip it.
    # Unoptimised, no function loses its own description by being merged with another.
    flags = {"CC": "gcc", "CFLAGS": "-O0 -g", "LDFLAGS": ""}
    return subprocess.check_output(command, cwd=folder, env=os.environ | flags, text=True)


def public_headers(source: Path, build: Path) -> Iterator[str]:
    """Each as the compiler spelt it: --headers-dir would take lib/run/run.h for dpamp/run.h."""
    for header in source.glob("include/dpamp/*.h"):
        yield from ("--header-file", os.path.relpath(header.resolve(), build.resolve()))


def describe(source: Path, build: Path) -> Path:
    """Builds the library of a source tree, and returns a file that describes its interface."""
    run("meson", "setup", build, source, "-Dbuildtype=plain", "-Dtests=false", "-Dexamples=false")
    run("meson", "compile", "-C", build, "dpamp:shared_library")
    description = build / BASELINE.name
    description.write_text(
        run(
            "abidw",
            *public_headers(source, build),
            "--drop-private-types",
            *("--exported-interfaces-only", "--drop-undefined-syms", "--no-elf-needed"),
            *("--no-corpus-path", "--no-comp-dir-path", "--short-locs", "--no-architecture"),
            *("--type-id-style", "hash"),
            build / "lib" / "libdpamp.so",
            folder=build,
        )
    )
    return description


def breaks(description: Path) -> str:
    """What would break programs that were built against the baseline, or "" if nothing would."""
    command: list[str | Path] = ["abidiff", "--no-added-syms", BASELINE, description]
    done = subprocess.run(command, stdout=subprocess.PIPE, text=True)
    return f"abidiff ended with {done.returncode}:\n{done.stdout}" if done.returncode else ""
