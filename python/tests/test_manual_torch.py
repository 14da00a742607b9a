"""The manual's examples run. A block that is only a fragment is marked `py`, and not `python`."""

from pathlib import Path

import examples
import pytest

pytestmark = pytest.mark.filterwarnings("ignore:Secure RNG")

DOCS = Path(__file__).parents[2] / "docs"


def test_the_page_on_python(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    names = examples.run(examples.blocks_of(DOCS / "reference/python.md"))
    assert round(names["answer"].value, 2) == 2.38
    assert names["best"].strategy.state_bytes == 0
    assert names["mean"] == pytest.approx([0.5], abs=0.02)


def test_the_page_on_pytorch():
    names = examples.run(examples.blocks_of(DOCS / "guide/pytorch.md"))
    assert names["training"].steps_done == names["optimizer"].steps_done == 40
    assert names["optimizer"].ledger().epsilon(1e-5).value <= 4.01
