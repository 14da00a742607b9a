"""The progress bar, Ctrl-C, and an output that cannot be written."""

import os
import pty
import signal
import unittest

from harness import POISSON, CommandTest

ENDLESS = (
    "delta --schedule minsep-allocation --steps 1024 --participations 4 --bands 128 --sigma 1 "
    "--epsilon 4 --samples 1e9 --threads 1"
)


class Terminal(CommandTest):
    def test_long_work_shows_a_bar_that_ctrl_c_clears(self):
        screen, device = pty.openpty()
        self.addCleanup(os.close, screen)
        self.addCleanup(os.close, device)
        process = self.start(ENDLESS, stderr=device)
        self.addCleanup(process.kill)
        shown = b""
        while b"%" not in shown:
            shown += os.read(screen, 1000)
        process.send_signal(signal.SIGINT)
        self.assertEqual(process.communicate()[0], "")
        self.assertEqual(process.returncode, -signal.SIGINT)
        while b"\n" not in shown:
            shown += os.read(screen, 1000)
        self.assertIn(b"\r\033[Kdpamp: interrupted", shown)

    def test_a_full_disk_is_a_failure(self):
        with open("/dev/full", "w") as full:
            process = self.start(f"describe {POISSON}", stdout=full)
        self.assertIn("could not write", process.communicate()[1])
        self.assertEqual(process.returncode, 1)


if __name__ == "__main__":
    unittest.main()
