"""Writes and checks the files that follow from the public headers."""

from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]


class Refusal(Exception):
    """A fault in the project's files, with a message for the maintainer."""
