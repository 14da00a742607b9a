"""Usage: symbols.py LIBRARY FFT. No name of the library, or of its FFTW, meets a host's."""

import subprocess
import sys
import unittest

LIBRARY, FFT = sys.argv[1:]


def names(*options):
    listing = subprocess.check_output(["nm", "--portability", *options, LIBRARY], text=True)
    return [line.split()[0] for line in listing.splitlines() if not line.endswith(":")]


class Symbols(unittest.TestCase):
    def test_global_names_are_public_calls_or_have_the_private_prefix(self):
        """Only an archive that was not sealed for FFTW's sake has the second kind."""
        defined = names("--extern-only", "--defined-only")
        self.assertIn("dpamp_epsilon", defined)
        is_sealed = FFT == "fftw" or not LIBRARY.endswith(".a")
        ours = "dpamp_" if is_sealed else ("dpamp_", "dpi_")
        self.assertEqual([name for name in defined if not name.lower().startswith(ours)], [])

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
