"""Usage: reference.py DPAMP TABLE. Holds the command to a table of independently known values.

A row has the arguments, a key of the JSON answer (or "exit"), the range allowed, and its source.
For a bound, below the range is a false guarantee and above it is merely loose.
"""

import csv
import json
import subprocess
import sys
import unittest


class Table(unittest.TestCase):
    def test_rows(self):
        with open(TABLE, newline="") as file:
            rows = list(csv.DictReader(file, delimiter="\t"))
        self.assertTrue(rows)
        for row in rows:
            with self.subTest(row["arguments"], key=row["key"]):
                value = self.observe(row["arguments"].split(), row["key"])
                self.assertGreaterEqual(value, float(row["low"]), "below the truth")
                self.assertLessEqual(value, float(row["high"]), "too far above the truth")

    def observe(self, words, key):
        done = subprocess.run([DPAMP, *words, "--json"], capture_output=True, text=True)
        if key == "exit":
            self.assertTrue(done.stderr, "no message")
            return done.returncode
        self.assertEqual(done.returncode, 0, done.stderr)
        return float(json.loads(done.stdout)[key])


if __name__ == "__main__":
    DPAMP, TABLE = sys.argv[1:]
    unittest.main(argv=sys.argv[:1])
