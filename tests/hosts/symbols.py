"""Usage: symbols.py LIBRARY FFT. The library shares no name of FFTW with its host."""

import subprocess
import sys
import unittest

LIBRARY, FFT = sys.argv[1:]


def names(*options):
    listing = subprocess.check_output(["nm", "--portability", *options, LIBRARY], text=True)
    return [line.split()[0] for line in listing.splitlines() if not line.endswith(":")]


class Symbols(unittest.TestCase):
    def test_only_public_calls_are_global(self):
        defined = names("--extern-only", "--defined-only")
        self.assertIn("dpamp_epsilon", defined)
        self.assertEqual([name for name in defined if not name.lower().startswith("dpamp_")], [])

    def test_nothing_with_shared_state_comes_from_the_host(self):
        needed = names("--undefined-only")
        self.assertIn("sodium_init", needed)
        shared = ("fftw_", "localeconv")
        in_jansson_too = {"json_object_get", "json_object_iter_next"}
        self.assertFalse(in_jansson_too & {name.split("@")[0] for name in needed})
        self.assertEqual([name for name in needed if name.startswith(shared)], [])

    def test_fftw_is_inside_only_if_it_was_chosen(self):
        self.assertEqual(any(name.startswith("fftw_") for name in names()), FFT == "fftw")


if __name__ == "__main__":
    unittest.main(argv=sys.argv[:1])
