"""Runs the examples as a user would, in an empty folder. BUILD names the build folder."""

import array
import functools
import gzip
import os
import re
import shlex
import struct
import subprocess
import tempfile
import unittest
from pathlib import Path

BUILD = Path(os.environ["BUILD"]).resolve()
FOLDERS = [BUILD / "docs/examples", BUILD / "tests/examples", BUILD / "tools"]
os.environ["PATH"] = os.pathsep.join([*map(str, FOLDERS), os.environ["PATH"]])
INSTALLED = Path("/usr/share/datasets/fashion-mnist")
PIXELS = 784
PARAMETERS = 7850
RECORDS = 1200
BANDED = "--schedule minsep-allocation --participations 2 --bands 3"
DUMMIES = "--dummies 30 --dummy-law poisson"


@functools.cache
def first_items(name, header, size):
    with gzip.open(INSTALLED / name) as file:
        return file.read(header + RECORDS * size)[header:]


def write_part(folder, part, images, labels):
    folder.mkdir(exist_ok=True)
    contents = {
        "images-idx3": struct.pack(">4I", 0x803, len(images) // PIXELS, 28, 28) + images,
        "labels-idx1": struct.pack(">2I", 0x801, len(labels)) + labels,
    }
    for name, content in contents.items():
        (folder / f"{part}-{name}-ubyte.gz").write_bytes(gzip.compress(content, 0))


def figures(label, output):
    return [float(found) for found in re.findall(label + r" ([0-9.]+)", output)]


class ExampleTest(unittest.TestCase):
    """The folder "few" holds the first RECORDS pictures of each part of the data set."""

    def setUp(self):
        folder = tempfile.TemporaryDirectory()
        self.addCleanup(folder.cleanup)
        self.folder = Path(folder.name)
        for part in ("train", "t10k"):
            images = first_items(f"{part}-images-idx3-ubyte.gz", 16, PIXELS)
            labels = first_items(f"{part}-labels-idx1-ubyte.gz", 8, 1)
            write_part(self.folder / "few", part, images, labels)

    def start(self, line):
        pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE}
        return subprocess.Popen(shlex.split(line), cwd=self.folder, text=True, **pipes)

    def output(self, line):
        process = self.start(line)
        output, errors = process.communicate()
        self.assertEqual(process.returncode, 0, f"{line}: {errors}")
        return output

    def assert_refused(self, line, words):
        process = self.start(line)
        output, errors = process.communicate()
        self.assertEqual(process.returncode, 1, f"{line}: {errors}")
        self.assertIn(words, errors)
        self.assertNotIn("accuracy", output)

    def save_plan(self, flags, name="plan.json"):
        """Records a guarantee by the PLD, so that no trainer has to draw Monte Carlo samples."""
        budget = "--epsilon 8 --delta 1e-5 --method pld --accuracy 0.05"
        self.output(f"dpamp calibrate {flags} --records {RECORDS} {budget} --output {name}")

    def saved(self, state):
        """The step and the weights in a state's folder."""
        content = (self.folder / state / "weights").read_bytes()
        self.assertEqual(len(content), 8 + 4 * PARAMETERS)
        return struct.unpack("Q", content[:8])[0], array.array("f", content[8:])
